export { parseJson } from './json.ts';
export type * from './ports.ts';
export * from './server-entry.ts';
export {
  type CallOptions,
  type ConnectionOptions,
  type ConnectionState,
  McpConnection,
} from './connection.ts';
export { asConnectionError, ConnectionError, type Outcome, type Stage, STAGES } from './connection-error.ts';
export { ConnectionSet, type ConnectionSetOptions, type ReloadReport } from './connection-set.ts';
export { diagnose, type DiagnoseOptions, type Diagnosis, type DiagnosisStep } from './diagnosis/diagnose.ts';
export { LIMITS } from './limits.ts';
export { fileToolStore, keepInFolder } from './local/files.ts';
export { localNetwork } from './local/network.ts';
export { localSpawn, type LocalSpawnOptions } from './local/spawn.ts';
export { Redactor } from './redactor.ts';
export type { SampleHandler } from './session/questions.ts';
export type { ElicitHandler } from './session/requests.ts';
export type { ServerInfo } from './session/session.ts';
export { Catalog, type McpTool } from './tools/catalog.ts';
export { isGlob, matchesFilter, matchesGlob } from './tools/filter.ts';
export { sanitizeName, serverAlias, serverAliases, toolsetName } from './tools/names.ts';
export { type KeepText, resultText, type ShapeOptions, shapeResult } from './tools/result.ts';
export { ResultShelf } from './tools/result-shelf.ts';
export { rewriteSchema } from './tools/schema.ts';
export * from './oauth/index.ts';
export * from './config/index.ts';
