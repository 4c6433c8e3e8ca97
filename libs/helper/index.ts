export type { Caller, CurrentRun, RunInfo } from './caller.ts';
export {
  explainToBot,
  Helper,
  type HelperRoute,
  helperRoutes,
  type NetworkGate,
  networkGates,
} from './helper.ts';
export { HelperModule } from './helper.module.ts';
export { readJson, sendJson } from './json.ts';
export {
  errorResult,
  type McpEndpoint,
  type McpEndpointSource,
  mcpEndpointSources,
  textResult,
} from './mcp-route.ts';
export { ROOST_TOOLS, type RoostTool, roostTools } from './roost-tools.ts';
export { ToolRow } from './tool-row.ts';
