import { spawnSync } from 'node:child_process';
import { existsSync, globSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type CatalogEntry, reviewedApps, reviewedTools } from '#catalog-data';
import { matchesSearch } from '#contracts/catalog';
import { messageOf, unavailable } from '#errors';
import { type HermesFolder, readManifest, readText } from '#mcp-client';
import type { Terminal } from '../terminal.ts';

/** The reviewed entries, and the manifests in the folder that Hermes's `HERMES_OPTIONAL_MCPS` names. */
export async function localCatalog(
  env: NodeJS.ProcessEnv,
  terminal: Terminal,
  search: string,
): Promise<CatalogEntry[]> {
  const entries = [...reviewedApps(), ...reviewedTools()];
  const cwd = env.HERMES_OPTIONAL_MCPS;
  for (const path of cwd ? globSync('*/manifest.yaml', { cwd }).map((found) => join(cwd, found)) : []) {
    try {
      entries.push(readManifest((await readText(path)) ?? '', path));
    } catch (error) {
      terminal.say(`! ${messageOf(error)}`, 'yellow');
    }
  }
  return [...new Map(entries.map((entry) => [entry.id, entry])).values()].filter((entry) =>
    matchesSearch(entry, search),
  );
}

/** Builds in the final folder, since a virtual environment cannot be moved. A failure brings the earlier one back. */
export function runSetup(
  hermes: HermesFolder,
  id: string,
  { repository, ref, commands }: NonNullable<CatalogEntry['setup']>,
): string {
  const folder = join(hermes.path, 'mcp-installs', id);
  const earlier = `${folder}.earlier`;
  const erase = (path: string): void => rmSync(path, { recursive: true, force: true });
  if (existsSync(folder)) {
    erase(earlier);
    renameSync(folder, earlier);
  }
  mkdirSync(folder, { recursive: true });
  const steps = [
    ['git', 'clone', '--quiet', '--', repository, '.'],
    ['git', 'checkout', '--quiet', ref.replace(/^-+/, ''), '--'],
    ...commands.map((command) => ['sh', '-c', command]),
  ];
  for (const [program = '', ...args] of steps) {
    const { status, error } = spawnSync(program, args, {
      cwd: folder,
      stdio: ['ignore', 2, 2],
      env: { ...process.env, GIT_TERMINAL_PROMPT: '0' },
    });
    if (status === 0) continue;
    erase(folder);
    if (existsSync(earlier)) renameSync(earlier, folder);
    throw unavailable(
      'setup_failed',
      `Set-up failed at \`${[program, ...args].join(' ')}\` (${error?.message ?? `exit ${status}`}).`,
      'See its output above. Nothing was installed.',
    );
  }
  erase(earlier);
  return folder;
}
