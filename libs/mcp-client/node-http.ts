// An `import` of node:http reads its WebSocket export, which loads Node's whole fetch: a tenth of `roost mcp test`.
export const http = process.getBuiltinModule('node:http');
