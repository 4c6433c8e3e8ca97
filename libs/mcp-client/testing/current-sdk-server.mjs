// A server on the SDK's current major. Run as a program, it speaks only the stateless protocol.
import { fromJsonSchema, inputRequired, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

const text = (value) => ({ content: [{ type: 'text', text: value }] });

export function makeServer({ extraTools = [], onCancelled = () => {} } = {}) {
  const server = new McpServer({ name: 'current-sdk', version: '2.0.0' });
  const region = { type: 'string', 'x-mcp-header': 'Region' };
  const inputSchema = fromJsonSchema({ type: 'object', properties: { region } });
  server.registerTool('where', { inputSchema }, (args) => text(`in ${args.region}`));
  server.registerTool('greet', {}, ({ mcpReq }) => {
    const answer = mcpReq.inputResponses?.who;
    if (answer) return text(`${answer.action}: ${answer.content?.greeting} ${answer.content?.name}`);
    const properties = { name: { type: 'string' }, greeting: { type: 'string', default: 'hello' } };
    const who = inputRequired.elicit({ message: 'Who?', requestedSchema: { type: 'object', properties } });
    return inputRequired({ inputRequests: { who } });
  });
  server.registerTool('hang', {}, async ({ mcpReq }) => {
    mcpReq.signal.addEventListener('abort', onCancelled);
    await mcpReq.notify({
      method: 'notifications/progress',
      params: { progressToken: mcpReq._meta.progressToken, progress: 1 },
    });
    return new Promise(() => {});
  });
  server.registerResource('note', 'note://één', {}, (uri) => ({
    contents: [{ uri: uri.href, text: 'A note' }],
  }));
  for (const name of extraTools) server.registerTool(name, {}, () => text(name));
  return server;
}

if (import.meta.main) serveStdio(() => makeServer(), { legacy: 'reject' });
