import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import type { Server } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { unavailable } from '#errors';
import type { HermesAgent } from './agent.ts';
import { HermesHost, type HostOptions } from './host.ts';
import { type AgentSettings, DEFAULT_TOOLSETS, MIN_CONTEXT_LENGTH } from './settings.ts';
import { createTrialHelper, TRIAL_SERVER, TRIAL_TOOL_ANSWER } from './trial-helper.ts';

/** Runs one named check, which returns what it saw or throws. Resolves to whether it passed. */
export type Checker = (name: string, check: () => Promise<string>) => Promise<boolean>;

const SETTINGS: AgentSettings = {
  persona: '',
  timeZone: 'UTC',
  model: { name: 'trial', contextLength: MIN_CONTEXT_LENGTH * 2 },
  toolsets: DEFAULT_TOOLSETS,
  mcpServers: [{ name: TRIAL_SERVER, timeoutSeconds: 30 }],
};
const TURN_TIMEOUT_MS = 120_000;

/** Takes a throw-away bot through real turns in a real sandbox, to see what this Hermes can do on this machine. */
export async function tryHermes(
  options: Omit<HostOptions, 'dataDir' | 'log'>,
  check: Checker,
): Promise<void> {
  const dataDir = await mkdtemp(join(tmpdir(), 'roost-trial-'));
  const host = await HermesHost.start({ ...options, dataDir, log: { warn() {}, debug() {} } });
  const helpers: Server[] = [];
  const serve = async (path: string): Promise<void> => {
    const helper = createTrialHelper();
    helpers.push(helper);
    await once(helper.listen(path), 'listening');
  };
  const wake = (sessionId?: string): Promise<HermesAgent> =>
    host.wake({ botId: 'trial', sessionId, serve, settings: SETTINGS });
  try {
    await runChecks(wake, check);
  } finally {
    await host.close();
    for (const helper of helpers) helper.close();
    await rm(dataDir, { recursive: true, force: true });
  }
}

async function runChecks(wake: (sessionId?: string) => Promise<HermesAgent>, check: Checker): Promise<void> {
  const waking = wake();
  const woke = await check('Hermes starts', async () =>
    (await waking).startedBy === 'fork'
      ? 'by forking'
      : 'cold, which takes about ten times as long as forking',
  );
  if (!woke) return;
  const agent = await waking;
  await check('It answers', () => expectReply(agent, 'The word is plover.', 'plover'));
  await check('Its terminal works', () =>
    expectReply(agent, 'call terminal {"command":"echo sum-$((6*7))"}', 'sum-42'),
  );
  await check('It calls MCP tools', () =>
    expectReply(agent, `call mcp__${TRIAL_SERVER}__answer {}`, TRIAL_TOOL_ANSWER),
  );
  await agent.close();
  await check('It remembers after sleeping', async () =>
    expectReply(await wake(agent.sessionId), 'Which word?', 'plover'),
  );
}

async function expectReply(agent: HermesAgent, text: string, expected: string): Promise<string> {
  let reply = '';
  const deadline = setTimeout(() => void agent.close(), TURN_TIMEOUT_MS);
  const { failure } = await agent
    .prompt(
      { text },
      {
        onEvent: (event) => void (reply += event.type === 'text' ? event.text : ''),
        onPermission: () => Promise.resolve('deny'),
      },
    )
    .finally(() => clearTimeout(deadline));
  if (reply.includes(expected)) return 'in a real turn';
  throw unavailable(
    'hermes_incompatible',
    `The reply lacks "${expected}": ${(failure ?? reply).slice(-300)}`,
    'If ROOST_HERMES_COMMAND is set, unset it to use the Hermes that Roost was tested with.',
  );
}
