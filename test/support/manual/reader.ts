// Someone who types the manual's examples: logged in, with a bot, a home folder and a few programs.
import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { cacheDir, ensureComponent, ensureOpenSsh, installCondaPackages, packagePath } from '#toolchain';
import type { Person } from '../accounts.ts';
import { createBot } from '../chat.ts';
import { type Stage, TOKEN, WALLED } from './stage.ts';

const OF_THIS_MACHINE = ['bash', 'sh', 'env', 'readlink', 'cat', 'grep', 'sleep', 'npx'];
const INSTALLED = ['curl', 'jq'];

/** A folder for PATH with nothing else in it, so that an example cannot start Docker or an installer by accident. */
export async function gatherPrograms({ folder }: Stage) {
  const install = (prefix: string) => installCondaPackages(prefix, INSTALLED, console.error);
  const tools = await ensureComponent(
    { name: 'curl-jq', title: 'curl and jq', recipe: INSTALLED, install },
    console.error,
  );
  const openSsh = await ensureOpenSsh(console.error);
  const found = execFileSync('which', OF_THIS_MACHINE, { encoding: 'utf8' }).trim().split('\n');
  const programs = join(folder, 'bin');
  mkdirSync(programs);
  for (const path of [
    ...found,
    ...INSTALLED.map((name) => join(tools, 'bin', name)),
    process.execPath,
    packagePath('bin/roost'),
    join(openSsh, 'bin/ssh-keygen'),
  ])
    symlinkSync(path, join(programs, path.split('/').at(-1)!));
  // OpenSSH ignores HOME.
  for (const name of ['ssh', 'scp'])
    writeFileSync(
      join(programs, name),
      `#!/bin/sh\nexec '${openSsh}/bin/${name}' -F "$HOME/.ssh/config" "$@"\n`,
      { mode: 0o755 },
    );
  return programs;
}

export async function seatReader(stage: Stage, programs: string, person: Person, botName = 'Assistant') {
  const { world, registry } = stage;
  const home = mkdtempSync(join(stage.folder, 'home-'));
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text);
  };
  const { token, workspaceId } = person;
  write('.config/roost/login.json', JSON.stringify({ version: 1, url: world.url, token, workspaceId }));
  write('.npmrc', `registry=${registry.origin}\naudit=false\nupdate-notifier=false\n`);
  write('token.txt', `${TOKEN}\n`);
  write('key.txt', `${world.model.apiKey}\n`);
  write('password.txt', `${person.password}\n`);
  write('secret.txt', 'client-secret\n');
  const env = {
    PATH: programs,
    HOME: home,
    EDITOR: 'true',
    NODE_OPTIONS: WALLED,
    ROOST_CACHE_DIR: cacheDir(),
  };
  const addresses: Record<string, string> = { ...stage.addresses, 'owner@example.com': person.email };

  return {
    ...stage,
    person,
    bot: await createBot(person, { name: botName }),
    home,
    write,
    addresses,
    /** Only addresses are replaced. It throws at the first command that fails, and gives standard output. */
    type: async (written: string) => {
      const replaceEach = (by: (address: string) => string) =>
        Object.keys(addresses).reduce((text, address) => text.replaceAll(address, by(address)), written);
      expect(
        replaceEach(() => ''),
        'an address with no stand-in',
      ).not.toMatch(/\w:\/\/|(localhost|127\.0\.0\.1):\d| -[pP] \d/);
      const script = `set -euo pipefail; trap 'echo "Failed: $BASH_COMMAND" >&2' ERR\n${replaceEach((address) => addresses[address])}`;
      const running = promisify(execFile)(join(programs, 'bash'), ['--norc', '-c', script], {
        env,
        cwd: home,
      });
      running.child.stdin?.end();
      return (await running).stdout;
    },
  };
}

export type Reader = Awaited<ReturnType<typeof seatReader>>;
