export { BridgeApiModule, BridgeWorkerModule } from './bridge.module.ts';
