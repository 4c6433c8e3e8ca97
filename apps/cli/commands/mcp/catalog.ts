import type { Requirement } from '#contracts/catalog';
import { invalid } from '#errors';
import type { Context } from './index.ts';
import { columns, shortened } from './terminal.ts';

export const NEEDS: Record<Requirement, string> = {
  nothing: 'nothing',
  'sign-in': 'a sign-in',
  key: 'a key',
  'operator-setup': 'an OAuth client',
  unknown: 'perhaps a sign-in',
  'vendor-approval': "vendor's approval",
};

export async function catalog(context: Context): Promise<void> {
  const found = await context.target.catalog(context.operands[0] ?? '');
  const entries = found.map((entry) => ({ name: entry.id, ...entry }));
  const rows = entries.map((entry) => [
    entry.id,
    entry.installed ? 'installed' : '',
    NEEDS[entry.needs],
    shortened(entry.description, 70),
  ]);
  const table = `${columns([['Name', 'Status', 'Needs', 'Description'], ...rows])}\n\nInstall one with \`roost mcp install NAME\`.`;
  context.terminal.report(entries, entries.length > 0 ? table : 'Nothing in the catalog matches.');
}

export async function pick(context: Context): Promise<void> {
  const [word] = context.operands;
  if (word)
    throw invalid('unknown_command', `\`roost mcp ${word}\` is not a command.`, 'See `roost mcp --help`.');
  if (!context.terminal.interactive) return catalog(context);
  const entries = await context.target.catalog('');
  const id = await context.terminal.choose(
    'Which server? Type to search.',
    entries.map((entry) => ({
      value: entry.id,
      label: shortened(entry.title, 40) + (entry.installed ? ' (installed)' : ''),
      hint: shortened(entry.description, 60),
    })),
  );
  const installed = entries.some((entry) => entry.id === id && entry.installed);
  const next = installed
    ? (await import('./configure.ts')).configure
    : (await import('./install.ts')).install;
  const options = { ...context.options, browser: true };
  await next({ ...context, options, operands: [id] });
}
