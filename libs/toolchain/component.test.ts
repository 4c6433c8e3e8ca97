import { mkdirSync, mkdtempSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { ensureComponent } from './component.ts';
import { installCondaPackages } from './conda.ts';
import { runInstaller } from './run-installer.ts';

let cache: string;
beforeEach(() => {
  cache = mkdtempSync(join(tmpdir(), 'roost-cache-'));
  vi.stubEnv('ROOST_CACHE_DIR', cache);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(cache, { recursive: true });
  });
});

const ensure = (script: string) => {
  const install = (folder: string) =>
    runInstaller('sh', ['-c', `mkdir "$0" && cd "$0" && ${script}`, folder]);
  return ensureComponent({ name: 'tool', title: 'a tool', recipe: ['1'], install }, () => {});
};

test('a half-finished installation says why, and is done again from nothing, once', async () => {
  await expect(ensure('touch half; echo No space left >&2; exit 1')).rejects.toMatchObject({
    message: expect.stringContaining('No space left'),
    fix: expect.stringContaining('start again'),
  });
  // A process that was killed leaves its lock too.
  const lock = join(cache, `${readdirSync(cache)[0]}.lock`);
  mkdirSync(lock);
  utimesSync(lock, 0, 0);

  const folder = await ensure('touch whole');
  expect(await ensure('exit 1')).toBe(folder);
  expect(readdirSync(folder)).toEqual(['.complete', 'whole']);
});

test('a cache that cannot be written names its setting', async () => {
  writeFileSync(join(cache, 'file'), '');
  vi.stubEnv('ROOST_CACHE_DIR', join(cache, 'file/cache'));
  await expect(ensure('true')).rejects.toMatchObject({ fix: expect.stringContaining('ROOST_CACHE_DIR') });
});

test('a Python with neither pip nor venv gets the package to install', async () => {
  writeFileSync(join(cache, 'python3'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  vi.stubEnv('PATH', `${cache}:${process.env.PATH}`);
  await expect(installCondaPackages(join(cache, 'tool'), [], () => {})).rejects.toMatchObject({
    fix: expect.stringContaining('python3-venv'),
  });
});
