export {
  aliasOf,
  botsGranted,
  type ConnectionInfo,
  type ConnectionRef,
  infoOf,
  lockConnection,
  MCP_KIND,
} from './connection-info.ts';
export { ConnectionNetwork } from './connection-network.ts';
export { type ConnectionDraft, ConnectionService } from './connection.service.ts';
export { ConnectionsApiModule, ConnectionsModule, ConnectionsWorkerModule } from './connections.module.ts';
export { GrantService } from './grant.service.ts';
export * from './hooks.ts';
export { draftFromEntry } from './pasted-servers.ts';
export { savedTools } from './saved-tools.ts';
export { SignInTargets } from './sign-in/sign-in-targets.ts';
export { BotConnections, type GrantedConnection } from './worker/bot-connections.ts';
export { ConnectionCalls } from './worker/connection-calls.ts';
export { ConnectionOpener } from './worker/connection-opener.ts';
export { ConnectionRecords } from './worker/connection-records.ts';
export { ConnectionSecrets } from './connection-secrets.ts';
export { type McpServer, summarize } from './server-settings.ts';
