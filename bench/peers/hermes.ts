import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { ensureAgentPrograms } from '#toolchain';
import { type Env, rpcWith, start } from '../child.ts';
import { MODEL_NAME } from '../model.ts';
import type { Send } from '../turn.ts';

export const AGENT_PREFIX = await ensureAgentPrograms(console.error);

export const hermesEnv = (home: string): Env => ({ HOME: home, HERMES_HOME: home });

/** Everything that slows Hermes's start and that a setting can switch off is off. */
export async function writeHermesHome(
  home: string,
  modelUrl: string,
  servers: Record<string, object>,
): Promise<void> {
  const config = {
    model: {
      provider: 'custom',
      base_url: modelUrl,
      default: MODEL_NAME,
      context_length: 128_000,
      api_key: 'none',
    },
    security: { allow_lazy_installs: false, tirith_enabled: false },
    agent: { environment_probe: false },
    auxiliary: { title_generation: { enabled: false } },
    mcp_servers: servers,
  };
  await mkdir(home, { recursive: true });
  await writeFile(join(home, 'config.yaml'), stringify(config));
}

export interface StockHermes extends AsyncDisposable {
  pid: number;
  send: Send;
  sessionId: Promise<string>;
}

/** Unchanged Hermes, outside any sandbox, driven straight over its standard streams. It starts at once. */
export function startHermes(home: string, resumed?: string): StockHermes {
  const child = start([join(AGENT_PREFIX, 'bin/python'), '-m', 'acp_adapter'], hermesEnv(home));
  const rpc = rpcWith(child);
  const sessionId = (async () => {
    await rpc.request('initialize', { protocolVersion: 1, clientCapabilities: {} });
    const place = { cwd: home, mcpServers: [] };
    if (!resumed) return (await rpc.request<{ sessionId: string }>('session/new', place)).sessionId;
    await rpc.request('session/load', { ...place, sessionId: resumed });
    return resumed;
  })();
  return {
    ...child,
    sessionId,
    async send(text, onText) {
      const params = { sessionId: await sessionId, prompt: [{ type: 'text', text }] };
      rpc.heard
        .removeAllListeners('session/update')
        .on('session/update', ({ update }: { update: Update }) => {
          if (update.sessionUpdate === 'agent_message_chunk') onText(update.content.text);
        });
      await rpc.request('session/prompt', params);
    },
  };
}

interface Update {
  sessionUpdate: string;
  content: { text: string };
}
