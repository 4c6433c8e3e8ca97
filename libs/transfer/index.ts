export { type Incoming, type Outgoing, type TransferPart, transferParts } from './parts.ts';
export { TransferApiModule, TransferWorkerModule } from './transfer.module.ts';
