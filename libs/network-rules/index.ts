export { NetworkAccess } from './network-access.ts';
export { NetworkRulesApiModule, NetworkRulesWorkerModule } from './network-rules.module.ts';
export { noteCredential } from './stored-rules.ts';
export { isListed, readListEntry } from './hosts.ts';
