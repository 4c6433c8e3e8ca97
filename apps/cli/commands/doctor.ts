import type { Command } from 'commander';
import { dataOf } from '#api-client';
import { messageOf, RoostError } from '#errors';
import { type Checker, HostSettings, tryHermes } from '#hermes';
import { checkSandboxSupport } from '#sandbox';
import { cacheDir, ensureAgentPrograms } from '#toolchain';
import { type JsonOption, note, print, printJson } from '../output.ts';
import { loadAccount, readLogin } from '../session.ts';

interface Finding {
  name: string;
  ok: boolean;
  detail: string;
  fix?: string;
}

export function register(program: Command): void {
  program
    .command('doctor')
    .description('Check that this machine can run bots, and that your login works')
    .option('--json', 'print JSON')
    .action(doctor);
}

async function doctor(options: JsonOption): Promise<void> {
  const findings: Finding[] = [];
  const check: Checker = async (name, look) => {
    const finding: Finding = await look().then(
      (detail) => ({ name, ok: true, detail }),
      (error: unknown) => ({
        name,
        ok: false,
        detail: messageOf(error),
        fix: error instanceof RoostError ? error.fix : undefined,
      }),
    );
    findings.push(finding);
    if (!options.json)
      print(`${finding.ok ? '✓' : '✗'} ${name}: ${finding.detail}${finding.fix ? `\n  ${finding.fix}` : ''}`);
    return finding.ok;
  };

  await checkMachine(check);
  if (process.env.ROOST_TOKEN || (await readLogin())) await checkLogin(check);
  const ok = findings.every((finding) => finding.ok);
  if (options.json) printJson({ ok, checks: findings });
  process.exitCode = ok ? 0 : 1;
}

async function checkMachine(check: Checker): Promise<void> {
  const installing = ensureAgentPrograms(note);
  if (!(await check('Programs are installed', () => installing.then(() => `in ${cacheDir()}`)))) return;
  const agentPrefix = await installing;
  if (!(await check('Sandboxes work', () => checkSandboxSupport(agentPrefix).then(() => 'with bubblewrap'))))
    return;
  await tryHermes({ agentPrefix, ...HostSettings.parse(process.env) }, check);
}

async function checkLogin(check: Checker): Promise<void> {
  const { api, url } = await loadAccount();
  if (!(await check('The server is ready', () => api.GET('/readyz').then(() => `at ${url}`)))) return;
  await check('Your login works', async () => `as ${(await dataOf(api.GET('/api/me'))).user.email}`);
}
