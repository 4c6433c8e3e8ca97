import { Global, Module } from '@nestjs/common';
import { MetricsPort } from './metrics-port.ts';
import { Monitor } from './monitor.ts';

@Global()
@Module({ providers: [Monitor], exports: [Monitor] })
export class MetricsModule {}

@Module({ imports: [MetricsModule], providers: [MetricsPort] })
export class MetricsApiModule {}
