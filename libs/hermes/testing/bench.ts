import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { call, say, ScriptedModel } from '#test/scripted-model';
import { ensureAgentPrograms } from '#toolchain';
import {
  type AgentSettings,
  DEFAULT_TOOLSETS,
  type HermesAgent,
  HermesHost,
  type HostOptions,
  type SandboxRequest,
} from '../index.ts';
import type { HermesPeer } from '../peer.ts';

/** A host with the real Hermes, and a stand-in helper with the scripted model and one MCP server. */
export async function startBench(options: Partial<HostOptions> = {}) {
  const model = await ScriptedModel.start();
  const dataDir = await mkdtemp(join(tmpdir(), 'roost-test-'));
  const warnings: unknown[] = [];
  const log = { warn: (details: object) => void warnings.push(details), debug() {} };
  const host = await HermesHost.start({
    agentPrefix: await ensureAgentPrograms(() => {}),
    dataDir,
    log,
    ...options,
  });
  const seen: string[] = [];

  const wake = (botId: string, settings: Partial<AgentSettings> = {}, sessionId?: string) =>
    start(botId, settings, (request) => host.wake({ ...request, sessionId }));
  const openTools = (botId: string, settings: Partial<AgentSettings> = {}) =>
    start(botId, settings, (request) => host.openTools(request));

  async function start<Peer extends HermesPeer>(
    botId: string,
    settings: Partial<AgentSettings>,
    launch: (request: SandboxRequest) => Promise<Peer>,
  ) {
    const server = createServer((request, response) => {
      seen.push(`${request.method} ${request.url}`);
      void (request.url?.startsWith('/mcp/') ? serveMcp(request, response) : model.handle(request, response));
    }).on('connect', (request, socket) => {
      seen.push(`CONNECT ${request.url}`);
      socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n');
    });
    const agent = await launch({
      botId,
      serve: async (path) => {
        await once(server.listen(path).unref(), 'listening');
      },
      settings: {
        persona: 'You are a careful assistant.',
        timeZone: 'UTC',
        model: { name: 'scripted', contextLength: 128_000 },
        toolsets: DEFAULT_TOOLSETS,
        mcpServers: [{ name: 'notes', timeoutSeconds: 600 }],
        ...settings,
      },
    });
    void agent.exited.then(() => server.close());
    return agent;
  }

  let commands = 0;
  /** Runs a command through the bot's own terminal tool. */
  async function shell(agent: HermesAgent, command: string): Promise<string> {
    const marker = `run command ${++commands}.`;
    model.when(marker, [call('terminal', { command }), say('Done.')]);
    const { tools } = await ask(agent, marker);
    return JSON.parse(tools[0].output).output;
  }

  /** Parents come first, so this is Hermes and not a script that it runs. */
  const hermesPid = (agent: HermesPeer) =>
    agent.pids().find((pid) => readFileSync(`/proc/${pid}/comm`, 'utf8') === 'python\n')!;

  async function close() {
    await host.close();
    await model.close();
    await rm(dataDir, { recursive: true, force: true });
  }
  return { host, model, dataDir, warnings, seen, wake, openTools, shell, hermesPid, close };
}

export async function ask(agent: HermesAgent, text: string, onPermission: any = async () => 'allow') {
  const events: any[] = [];
  const result = await agent.prompt({ text }, { onEvent: (event) => events.push(event), onPermission });
  const of = (type: string) => events.filter((event) => event.type === type);
  const tools = of('tool.started').map((tool) => ({
    ...tool,
    ...of('tool.finished').find(({ id }) => id === tool.id),
  }));
  return {
    ...result,
    events,
    tools,
    text: of('text')
      .map((event) => event.text)
      .join(''),
  };
}

async function serveMcp(request: IncomingMessage, response: ServerResponse) {
  if (request.method !== 'POST') return void response.writeHead(405).end();
  if (request.url === '/mcp/gone') return void response.writeHead(404).end('{"error":{"message":"Gone."}}');
  const { id, method, params } = (await json(request)) as any;
  if (id === undefined) return void response.writeHead(202).end();
  const tool = (name: string) => ({ name, description: name.repeat(150), inputSchema: { type: 'object' } });
  const extra = request.url === '/mcp/many' ? Array.from({ length: 100 }, (_, index) => `tool${index}`) : [];
  const results: any = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'notes', version: '1' },
    },
    'tools/list': { tools: ['echo', 'refuse', ...extra].map(tool) },
    'tools/call': {
      content: [{ type: 'text', text: `${params?.name} ${params?.arguments?.text}` }],
      isError: params?.name === 'refuse',
    },
  };
  response.writeHead(200, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ jsonrpc: '2.0', id, result: results[method] ?? {} }));
}
