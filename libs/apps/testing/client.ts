import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/server';
import { type App, ERROR_CODE_KEY } from '../index.ts';

/** The app as an MCP client sees it. `call` gives parsed JSON or text, and throws a failed result. */
export async function connect(app: App) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: 'test', version: '1' });
  await (await app.createServer()).connect(far);
  await client.connect(near);
  const raw = (name: string, args: Record<string, unknown> = {}): Promise<any> =>
    client.callTool({ name, arguments: args });
  return {
    raw,
    tools: async () => (await client.listTools()).tools,
    call: async (name: string, args: Record<string, unknown> = {}): Promise<any> => {
      const result = await raw(name, args);
      const text = result.content.map((block: any) => block.text).join('\n');
      if (result.isError) throw Object.assign(new Error(text), { code: result._meta?.[ERROR_CODE_KEY] });
      return /^[[{]/.test(text) ? JSON.parse(text) : text;
    },
  };
}
