import { cleanToken } from '#catalog-data';
import { conflict, invalid } from '#errors';
import { readInputText } from '../../input.ts';
import type { Context } from './index.ts';

export async function confirmReplacing({ target, terminal, options }: Context, name: string): Promise<void> {
  const exists = (await target.list()).some((server) => server.name === name);
  if (!exists || options.yes) return;
  if (
    terminal.interactive &&
    (await terminal.confirm(`There is already a server named ${name}. Replace it?`, false))
  )
    return;
  throw conflict(
    'server_exists',
    `There is already a server named "${name}", and it was kept.`,
    'Choose another name, or pass --yes to replace it.',
  );
}

export async function tokenFromStandardInput(): Promise<string> {
  return cleanToken(await readInputText('-'));
}

export function parsePairs(pairs: string[], flag: string): Record<string, string> {
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, name, value = ''] = /^([A-Za-z_]\w*)=(.*)$/s.exec(pair) ?? [];
      if (!name)
        throw invalid(
          'invalid_pair',
          `${flag} takes NAME=VALUE, with a name of letters, digits and underscores.`,
          `For example: ${flag} REGION=eu`,
        );
      return [name, value];
    }),
  );
}
