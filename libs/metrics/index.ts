export { metrics } from './instruments.ts';
export { MetricsApiModule, MetricsModule } from './metrics.module.ts';
export {
  type MetricCollector,
  metricCollectors,
  Monitor,
  type ReadinessCheck,
  readinessChecks,
} from './monitor.ts';
export { observeRequests } from './observe-requests.ts';
