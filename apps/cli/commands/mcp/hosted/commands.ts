import type { Connection } from '#contracts/connections';
import { invalid } from '#errors';
import type { Context } from '../index.ts';
import { columns } from '../terminal.ts';
import { HostedTarget } from './hosted-target.ts';

function hosted({ target }: Context): HostedTarget {
  if (target instanceof HostedTarget) return target;
  throw invalid(
    'bot_needed',
    'This command is for a hosted bot.',
    'Name it with --bot. A local Hermes reloads with /reload-mcp in its chat.',
  );
}

export async function reload(context: Context): Promise<void> {
  const grants = await hosted(context).bot.reload();
  const rows = grants.map(({ name, status, toolCount }) => [
    name,
    status.replaceAll('_', ' '),
    `tools: ${toolCount}`,
  ]);
  context.terminal.report(grants, rows.length > 0 ? columns(rows) : 'This bot has no connections.');
  if (grants.some(({ enabled, status }) => enabled && (status === 'failed' || status === 'needs_sign_in')))
    process.exitCode = 1;
}

/** Secrets are sealed and verification is always on, so these are the weaknesses that a hosted connection can have. */
const RULES: { applies(connection: Connection): boolean; problem: string; fix: string }[] = [
  {
    applies: ({ address }) => address.startsWith('http://'),
    problem: 'it uses plain HTTP, which others on the way can read',
    fix: 'Give it an https:// address.',
  },
  {
    applies: ({ address }) => address.startsWith('http') && address.includes('[hidden]'),
    problem: 'its address seems to hold a key, which servers and proxies log',
    fix: 'Send the key as a token or a header, if the server takes that.',
  },
  {
    applies: ({ trusted }) => trusted,
    problem: 'it is trusted, so all its tools run unasked and its changes are accepted',
    fix: 'Switch off "Trust this server" on its page, unless you mean that.',
  },
];

export async function audit(context: Context): Promise<void> {
  const target = hosted(context);
  const granted = (await target.connections()).filter(({ botIds }) => botIds.includes(target.bot.id));
  const findings = granted.flatMap((connection) =>
    RULES.filter((rule) => rule.applies(connection)).map(({ problem, fix }) => ({
      name: connection.name,
      problem,
      fix,
    })),
  );
  const lines = findings.map(({ name, problem, fix }) => `✗ ${name}: ${problem}.\n  Fix: ${fix}`);
  context.terminal.report(
    findings,
    lines.join('\n') || `Nothing unsafe was found in your connections of ${target.place}.`,
  );
  if (findings.length > 0) process.exitCode = 1;
}
