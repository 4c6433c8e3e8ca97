// A stdio MCP server with one tool, which queries the Postgres at DATABASE_URL.
import { createInterface } from 'node:readline';
import pg from 'pg';

async function query({ sql }) {
  const client = new pg.Client(process.env.DATABASE_URL);
  await client.connect();
  const { rows } = await client.query(sql).finally(() => client.end());
  return { content: [{ type: 'text', text: JSON.stringify(rows) }] };
}

const inputSchema = { type: 'object', properties: { sql: { type: 'string' } } };
const methods = {
  initialize: () => ({
    protocolVersion: '2025-06-18',
    capabilities: { tools: {} },
    serverInfo: { name: 'postgres', version: '1' },
  }),
  'tools/list': () => ({ tools: [{ name: 'query', description: 'Runs SQL.', inputSchema }] }),
  'tools/call': (params) =>
    query(params.arguments).catch((error) => ({
      content: [{ type: 'text', text: error.message }],
      isError: true,
    })),
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const outcome = methods[method]
    ? { result: await methods[method](params) }
    : { error: { code: -32601, message: 'Method not found' } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
}
