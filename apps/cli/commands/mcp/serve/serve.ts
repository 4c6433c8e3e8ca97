import { dataOf } from '#api-client';
import { invalid } from '#errors';
import { findBot } from '../../../find-bot.ts';
import { note } from '../../../output.ts';
import { inWorkspace, loadSession } from '../../../session.ts';
import { accessOf, type GrantOptions } from './grants.ts';
import { Relay } from './relay.ts';

export interface ServeOptions extends GrantOptions {
  bot?: string;
  name: string;
  verbose?: boolean;
}

const GOODBYE_MS = 1500;

export async function serve(options: ServeOptions): Promise<void> {
  const log = options.verbose ? note : () => {};
  const maxOutput = process.env.HERMES_MCP_MAX_OUTPUT?.trim();
  if (maxOutput && !/^[1-9]\d{0,14}$/.test(maxOutput))
    throw invalid(
      'invalid_setting',
      'HERMES_MCP_MAX_OUTPUT is not a number of characters.',
      'Use digits alone, such as 50000.',
    );

  const session = await loadSession();
  const bot = await findBot(session, options.bot);
  const access = accessOf(options);
  const { token } = await dataOf(
    session.api.POST('/api/workspaces/{workspaceId}/bots/{botId}/mcp/relays', {
      params: inWorkspace(session, { botId: bot.id }),
      body: { name: options.name, access },
    }),
  );
  log(`Serving ${bot.name} with ${access.scopes.join(', ')}.`);

  const url = new URL(`/api/mcp/${bot.id}`, session.url);
  if (access.scopes.every((scope) => scope === 'tools' || scope === 'tasks'))
    url.searchParams.set('tools', 'agent');
  if (maxOutput) url.searchParams.set('max_output', maxOutput);

  // Giving the token back also ends the sandbox. If that fails, both expire.
  const leave = async (): Promise<void> => {
    const request = {
      method: 'POST',
      body: new URLSearchParams({ token }),
      signal: AbortSignal.timeout(GOODBYE_MS),
    };
    await fetch(new URL('/api/mcp-auth/revoke', session.url), request).catch(() => {});
    process.stdout.write('', () => process.exit());
  };
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void leave());
  process.stdout.once('error', () => void leave()).on('error', () => {});

  const relay = new Relay(url, token, (line) => process.stdout.write(`${line}\n`), log);
  for await (const line of linesOf(process.stdin.setEncoding('utf8')))
    if (line.trim()) await relay.take(line);
  await relay.finish();
  await leave();
}

/** Not `readline`, which also splits at U+2028, a character that JSON leaves unescaped. */
async function* linesOf(input: AsyncIterable<string>): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of input) {
    const [first, ...others] = chunk.split('\n');
    const lines = [rest + first, ...others];
    rest = lines.pop() ?? '';
    yield* lines;
  }
  yield rest;
}
