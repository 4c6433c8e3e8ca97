import { execFile } from 'node:child_process';
import { globSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import {
  expand,
  HermesFolder,
  type ListedServer,
  readConfiguration,
  referencesOf,
  variablesFrom,
} from '#mcp-client';
import type { Context } from '../index.ts';
import { shellWord } from '../terminal.ts';
import { type Weakness, weaknessesOf } from './audit-rules.ts';

/** `name` is a server's, or a file's path. `commit` is set for something found in git's history. */
type Finding = Weakness & { name: string; commit?: string };

const MAX_REVISIONS = 1000;
const ROTATE = 'Have the vendor replace it: removing it from the file leaves it in the history.';

/** Nothing if git or a repository is missing, which is the usual case. */
async function git(cwd: string, ...args: string[]): Promise<string> {
  const result = await promisify(execFile)('git', args, { cwd, maxBuffer: 64 * 1024 * 1024 }).catch(
    () => undefined,
  );
  return result?.stdout ?? '';
}

function loosePermissions(paths: string[]): Finding[] {
  return [...new Set(paths)].flatMap((path) => {
    const mode = (statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o777;
    if ((mode & 0o077) === 0) return [];
    return {
      name: path,
      kind: 'loose_permissions',
      problem: `its permissions (${mode.toString(8)}) let other users at it`,
      fix: `chmod 600 ${shellWord(path)}`,
    };
  });
}

function keyFilesOf({ entry }: ListedServer): string[] {
  const { files } = referencesOf(entry ?? {});
  const holder = files.find(({ role }) => role === 'key') ?? files.find(({ role }) => role === 'cert');
  return holder ? [holder.path] : [];
}

async function secretsInHistory(folder: HermesFolder, warn: (text: string) => void): Promise<Finding[]> {
  const findings = new Map<string, Finding>();
  // config.yaml is often a link into a repository of dotfiles.
  const path = statSync(folder.configPath, { throwIfNoEntry: false })
    ? realpathSync(folder.configPath)
    : folder.configPath;
  const log = await git(
    dirname(path),
    'log',
    '--all',
    '--follow',
    '--raw',
    '--no-abbrev',
    '--format=%H',
    '--',
    basename(path),
  );
  const revisions = [...log.matchAll(/^(\w{10})\w+\n+:\d+ \d+ \w+ (?!0{40})(\w+)/gm)];
  if (revisions.length > MAX_REVISIONS)
    warn(`Only the newest ${MAX_REVISIONS} of ${revisions.length} revisions were read.`);
  for (const [, commit, blob = ''] of revisions.slice(0, MAX_REVISIONS)) {
    const text = await git(dirname(path), 'cat-file', 'blob', blob);
    let servers: ListedServer[];
    let raw: Record<string, unknown>;
    try {
      ({ servers, raw } = readConfiguration(text, ''));
    } catch {
      warn(`The configuration in commit ${commit} is not valid, so it was not audited.`);
      continue;
    }
    for (const { name, entry } of servers) {
      const secrets = weaknessesOf(entry ?? raw[name], (same) => same).filter(
        ({ kind }) => kind === 'literal_secret',
      );
      for (const secret of secrets)
        findings.set(`${name} ${secret.problem}`, { ...secret, name, commit, fix: ROTATE });
    }
  }
  for (const name of [folder.envPath, folder.tokensPath]) {
    const commit = (
      await git(folder.path, 'log', '--all', '-1', '--format=%h', '--diff-filter=A', '--', basename(name))
    ).trim();
    if (commit)
      findings.set(name, {
        name,
        commit,
        kind: 'literal_secret',
        problem: 'it holds secrets, and was committed',
        fix: ROTATE,
      });
  }
  return [...findings.values()];
}

export async function audit({ terminal }: Context): Promise<void> {
  const folder = new HermesFolder(process.env);
  const { servers, raw } = await folder.read();
  const variables = variablesFrom(await folder.environment());
  const findings: Finding[] = [
    ...servers.flatMap(({ name, entry }) =>
      weaknessesOf(entry ?? raw[name], (text) => expand(text, variables)).map((found) => ({
        name,
        ...found,
      })),
    ),
    ...loosePermissions([
      folder.envPath,
      ...globSync('*.{json,bak}', { cwd: folder.tokensPath }).map((file) => join(folder.tokensPath, file)),
      ...servers.flatMap(keyFilesOf).map((path) => folder.locate(path, variables)),
    ]),
    ...(await secretsInHistory(folder, (text) => terminal.say(`! ${text}`, 'yellow'))),
  ];
  const lines = findings.map(
    ({ name, problem, fix, commit }) =>
      `✗ ${name}: ${problem}${commit ? ` (git history, commit ${commit})` : ''}.\n  Fix: ${fix}`,
  );
  terminal.report(findings, lines.join('\n') || `Nothing unsafe was found in ${folder.path}.`);
  if (findings.length > 0) process.exitCode = 1;
}
