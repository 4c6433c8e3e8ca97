// The main features through the CLI and the MCP server, each on a large input beside a small one.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Bot, createBot } from '../bots.ts';
import { type Env, rpcWith, start, timeCommand } from '../child.ts';
import type { Figure } from '../figure.ts';
import { install, type Installation, ROOST } from '../installation.ts';
import { interleave, timed } from '../measure.ts';
import { writeOrder } from '../model.ts';
import { seedActivity, seedConversations, seedTurns } from '../seed.ts';
import { ask } from '../turn.ts';

const SMALL = { turns: 25, conversations: 100, logRows: 100, characters: 100, fileBytes: 1000 };
const LARGE = { turns: 2500, conversations: 10_000, logRows: 100_000, characters: 40_000, fileBytes: 20e6 };

interface Side extends Readonly<typeof SMALL> {
  bot: Bot;
  file: string;
  /** Runs the CLI, checks what it printed, and gives its time. */
  cli: (expected: RegExp, ...args: string[]) => Promise<number>;
  /** Calls a tool of a running `roost mcp serve`, and gives its text. */
  mcp: (name: string, input: object) => Promise<string>;
}

async function serve(stack: AsyncDisposableStack, bot: Bot, env: Env): Promise<Side['mcp']> {
  const grants = ['--all-conversations', '--tools', 'all'];
  const rpc = rpcWith(stack.use(start([ROOST, 'mcp', 'serve', '--bot', bot.id, ...grants], env)));
  const clientInfo = { name: 'bench', version: '1' };
  await rpc.request('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
  rpc.notify('notifications/initialized');
  return async (name, input) => {
    const call = { name, arguments: input };
    const { content } = await rpc.request<{ content: { text: string }[] }>('tools/call', call);
    return content[0]?.text ?? '';
  };
}

async function prepare(stack: AsyncDisposableStack, roost: Installation, size: typeof SMALL): Promise<Side> {
  const bot = stack.use(await createBot(roost));
  const env = { HOME: roost.folder, ROOST_URL: roost.url, ROOST_TOKEN: roost.token };
  await ask(bot.send);
  await bot.sleep();
  await seedTurns(roost, bot, size.turns);
  await seedConversations(roost, bot, size.conversations);
  await seedActivity(roost, bot, size.logRows);
  const file = join(roost.folder, `${bot.id}.bin`);
  await writeFile(file, randomBytes(size.fileBytes));
  return {
    ...size,
    bot,
    file,
    cli: (expected, ...args) => timeCommand([ROOST, ...args], env, expected),
    mcp: await serve(stack, bot, env),
  };
}

function message({ characters }: Side): { text: string; answered: RegExp } {
  const nonce = randomBytes(6).toString('hex');
  return { text: `${'word '.repeat(characters / 5)}${writeOrder({ nonce })}`, answered: new RegExp(nonce) };
}

function timeTool(side: Side, expected: RegExp, name: string, input: object): Promise<number> {
  return timed(async () => assert.match(await side.mcp(name, input), expected));
}

const CASES: Record<string, (side: Side) => Promise<number>> = {
  '`roost conversations list`': ({ cli, bot }) => cli(/"title"/, 'conversations', 'list', bot.id, '--json'),
  '`roost conversations search`': ({ cli, bot }) =>
    cli(/"title"/, 'conversations', 'search', bot.id, 'rare', '--json'),
  '`roost conversations show`, which prints every message': ({ cli, bot }) =>
    cli(/nonce/, 'conversations', 'show', bot.conversationId),
  '`roost activity`, with a word': ({ cli, bot }) =>
    cli(/"kind"/, 'activity', 'rare', '--bot', bot.id, '--json'),
  'MCP `conversations_list`': (side) => timeTool(side, /session_key/, 'conversations_list', {}),
  'MCP `messages_read`': (side) =>
    timeTool(side, /nonce/, 'messages_read', { session_key: side.bot.conversationId }),
  '`roost chat -m`, in a new conversation'(side) {
    const { text, answered } = message(side);
    return side.cli(answered, 'chat', side.bot.id, '-m', text);
  },
  'MCP `task_start`, then `task_get` until it is done': (side) =>
    timed(async () => {
      const { text, answered } = message(side);
      const { task_id } = JSON.parse(await side.mcp('task_start', { task: text })) as { task_id: string };
      assert.match(await side.mcp('task_get', { task_id, wait_ms: 120_000 }), answered);
    }),
  'MCP `terminal`, printing as much as a message holds': (side) =>
    timeTool(side, new RegExp(`x{${side.characters}}`), 'terminal', {
      command: `printf 'x%.0s' $(seq ${side.characters})`,
    }),
  '`roost files upload`': ({ cli, bot, file }) =>
    cli(/timed\.bin/, 'files', 'upload', bot.id, file, 'timed.bin'),
  async '`roost files download`'({ cli, bot, file, fileBytes }) {
    const copy = `${file}.${crypto.randomUUID()}`;
    const ms = await cli(/^/, 'files', 'download', bot.id, 'timed.bin', copy);
    assert.equal((await stat(copy)).size, fileBytes);
    return ms;
  },
};

export async function features(): Promise<Figure[]> {
  await using stack = new AsyncDisposableStack();
  const roost = stack.use(await install());
  const [small, large] = [await prepare(stack, roost, SMALL), await prepare(stack, roost, LARGE)];
  await roost.sql('VACUUM ANALYZE');
  const figures: Figure[] = [];
  for (const [work, run] of Object.entries(CASES)) {
    const ms = await interleave({ rounds: 3 }, { large: () => run(large), small: () => run(small) });
    figures.push({ work, unit: 'ms', ours: ms.large, peer: { name: 'A small input', value: ms.small } });
  }
  return figures;
}
