import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { cacheDir, packagePath } from '#toolchain';
import type { Person } from './accounts.ts';
import type { Cluster } from './cluster.ts';

interface Invocation {
  input?: string | Buffer;
  env?: Record<string, string>;
}

/** The built CLI with a configuration folder of its own. Given a person, it uses their token, as a script would. */
export function cliFor(cluster: Pick<Cluster, 'url' | 'folder'>, person?: Pick<Person, 'token'>) {
  const configDir = mkdtempSync(join(cluster.folder, 'cli-'));
  const base = {
    PATH: process.env.PATH,
    HOME: configDir,
    ROOST_CONFIG_DIR: configDir,
    ROOST_CACHE_DIR: cacheDir(),
    ...(person && { ROOST_URL: cluster.url, ROOST_TOKEN: person.token }),
  };
  const start = (args: string[], { input = '', env }: Invocation = {}) => {
    const child = spawn(process.env.ROOST_TEST_PROGRAM ?? packagePath('bin/roost'), args, {
      env: { ...base, ...env },
      cwd: configDir,
    });
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
    child.stdin.on('error', () => {}).end(input);
    return {
      child,
      output,
      finished: once(child, 'close').then(([code]) => ({ code: code as number, ...output })),
    };
  };
  const run = (args: string[], invocation?: Invocation) => start(args, invocation).finished;
  return {
    configDir,
    start,
    run,
    /** Adds `--json`, and throws unless the command succeeds. */
    async json(args: string[], invocation?: Invocation) {
      const { code, stdout, stderr } = await run([...args, '--json'], invocation);
      if (code !== 0) throw new Error(`roost ${args.join(' ')} exited with ${code}: ${stderr}`);
      return JSON.parse(stdout);
    },
  };
}
