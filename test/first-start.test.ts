// What can stand in the way of a first `npm start`. Each gets its cause and its fix, before any service starts.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { freePort } from '#local-services';
import { listen } from '#test/mcp-servers';
import { cacheDir, ensureAgentPrograms, packagePath } from '#toolchain';

const folder = mkdtempSync(join(tmpdir(), 'roost-first-start-'));
afterAll(() => rmSync(folder, { recursive: true }));

const up = (port: number | string, data = 'data') =>
  [packagePath('bin/roost'), 'up', `--data=${join(folder, data)}`, `--port=${port}`] as const;

function refusal([program, ...args]: readonly string[], env = {}) {
  const { status, stderr } = spawnSync(program, args, {
    env: { ...process.env, ROOST_CACHE_DIR: cacheDir(), ...env },
    encoding: 'utf8',
    timeout: 60_000,
  });
  expect(status, stderr).toBe(1);
  expect(stderr).not.toMatch(/Starting|\n\s+at /);
  return stderr;
}

test('a port that is busy, or is none', async () => {
  const server = await listen(() => {});
  const said = refusal(up(server.port));
  await server.close();
  expect(said).toBe(`Port ${server.port} is in use.\nChoose another: npm start -- --port 4601\n`);
  expect(refusal(up('46OO'))).toContain('"46OO" is not a port');
});

test('a data folder that cannot be made', async () => {
  writeFileSync(join(folder, 'file'), '');
  expect(refusal(up(await freePort(), 'file/data'))).toMatch(/cannot write to .*\n.*--data/);
});

test('a host without user namespaces', async () => {
  const bwrap = join(await ensureAgentPrograms(console.error), 'bin/bwrap');
  const host = [bwrap, '--unshare-user', '--disable-userns', '--uid', '1000', '--dev-bind', '/', '/'];
  expect(refusal([...host, ...up(await freePort())])).toMatch(/does not allow sandboxes[^]*sudo sysctl/);
});

test('macOS and Windows are sent to Compose, and an old Node is named', async () => {
  const pretend = (object: string, name: string, value: string) => ({
    NODE_OPTIONS: `--import=data:text/javascript,Object.defineProperty(${object},'${name}',{value:'${value}'})`,
  });
  const { scripts } = (await import(packagePath('package.json'), { with: { type: 'json' } })).default;
  const firstStep = scripts.start.split(' && ')[0].split(' ');
  expect(refusal(firstStep, pretend('process', 'platform', 'win32'))).toContain('use Docker Compose');
  expect(refusal(firstStep, pretend('process.versions', 'node', '18.19.0'))).toContain('Node 20');
  expect(refusal(up(await freePort()), pretend('process', 'platform', 'darwin'))).toContain(
    'use Docker Compose',
  );
});
