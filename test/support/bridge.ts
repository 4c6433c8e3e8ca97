// The official SDK's clients, in both majors, on a bot's MCP server.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as OldClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as OldStdio } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as OldHttp } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished } from 'vitest';
import { dataOf } from '#api-client';
import type { McpAccess } from '#contracts/bridge';
import { packagePath } from '#toolchain';
import type { Person } from './accounts.ts';
import type { TestBot } from './chat.ts';

export type Major = 1 | 2;
export type Place =
  | { url: string; token: string; fetch?: typeof fetch }
  | { command: string; args: string[]; env: Record<string, string> };
type OnElicit = (params: any) => any;
type CallOptions = { signal?: AbortSignal; onprogress?: (progress: { message?: string }) => void };

export const accessTo = (scopes: McpAccess['scopes'], more: Partial<McpAccess> = {}): McpAccess => ({
  scopes,
  conversations: 'own',
  channels: [],
  ...more,
});

export async function makeToken(owner: Person, bot: TestBot, access: McpAccess, name = 'Editor') {
  const { api, workspaceId } = owner;
  const issued = await dataOf(
    api.POST('/api/workspaces/{workspaceId}/bots/{botId}/mcp/tokens', {
      params: bot.params,
      body: { name, access },
    }),
  );
  const params = { path: { workspaceId, mcpClientId: issued.id } };
  return {
    ...issued,
    revoke: () => api.DELETE('/api/workspaces/{workspaceId}/mcp-clients/{mcpClientId}', { params }),
  };
}

export function overStdio(world: { url: string }, person: Person, flags: string[] = []): Place {
  return {
    command: packagePath('bin/roost'),
    args: ['mcp', 'serve', ...flags],
    env: { ROOST_URL: world.url, ROOST_TOKEN: person.token },
  };
}

function transportTo(major: Major, place: Place): any {
  if ('command' in place) return new (major === 1 ? OldStdio : StdioClientTransport)(place);
  const options = {
    requestInit: { headers: { authorization: `Bearer ${place.token}` } },
    fetch: place.fetch,
  };
  return new (major === 1 ? OldHttp : StreamableHTTPClientTransport)(new URL(place.url), options);
}

function newClient(major: Major, onElicit?: OnElicit): any {
  const info = { name: 'test', version: '1' };
  const capabilities = onElicit ? { elicitation: {} } : {};
  if (major === 1) {
    const client = new OldClient(info, { capabilities });
    if (onElicit) client.setRequestHandler(ElicitRequestSchema, ({ params }) => onElicit(params));
    return client;
  }
  const client = new Client(info, { capabilities, versionNegotiation: { mode: 'auto' } });
  if (onElicit) client.setRequestHandler('elicitation/create', ({ params }) => onElicit(params));
  return client;
}

/** Major 1 speaks the 2025 protocol, and major 2 that of 2026. It closes when the test ends. */
export async function connectClient(major: Major, place: Place, onElicit?: OnElicit) {
  const client = newClient(major, onElicit);
  onTestFinished(() => client.close());
  await client.connect(transportTo(major, place));
  if (major === 2) expect(client.getNegotiatedProtocolVersion()).toBe('2026-07-28');

  const call = async (name: string, input: object = {}, options?: CallOptions) => {
    const request = { name, arguments: input };
    const result = await (major === 1
      ? client.callTool(request, undefined, options)
      : client.callTool(request, options));
    const content: any[] = result.content;
    return {
      content,
      isError: result.isError === true,
      text: content.map((part) => part.text ?? '').join(''),
    };
  };
  return {
    call,
    json: async (name: string, input?: object, options?: CallOptions) =>
      JSON.parse((await call(name, input, options)).text),
    tools: async (): Promise<{ name: string; inputSchema: any }[]> => (await client.listTools()).tools,
    close: () => client.close(),
  };
}

export function post(
  url: string,
  token: string | undefined,
  message: object = { id: 1, method: 'tools/list' },
  headers = {},
) {
  return fetch(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...(token && { authorization: `Bearer ${token}` }),
      ...headers,
    },
    body: JSON.stringify({ jsonrpc: '2.0', ...message }),
  });
}
