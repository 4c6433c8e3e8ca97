// A scratch Hermes folder, with the built `roost` and the real `hermes` to run on it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { ensureAgentPrograms, packagePath } from '#toolchain';

export function scratchHermesFolder(config?: string) {
  const path = mkdtempSync(join(tmpdir(), 'roost-hermes-'));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  const env: NodeJS.ProcessEnv = {
    PATH: process.env.PATH,
    HOME: path,
    HERMES_HOME: path,
    NO_COLOR: '1',
    PYTHONUNBUFFERED: '1',
  };

  /** Standard input stays open unless `input` is given, so a command that asks a question never ends. */
  function start(program: string, args: string[], input?: string) {
    const child = spawn(program, args, { env, cwd: path });
    onTestFinished(() => void child.kill());
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
    if (input !== undefined) child.stdin.end(input);
    const all = () => output.stdout + output.stderr;
    const ended = once(child, 'close').then(([code]) => ({
      ...output,
      code,
      all: all(),
      json: () => JSON.parse(output.stdout),
    }));
    const LINK = /^\s*(http:\S+)\r?\n/m;
    return Object.assign(ended, {
      type: (line: string) => void child.stdin.write(`${line}\n`),
      printed: all,
      /** The sign-in link, once it is printed. */
      link: async () => {
        await expect.poll(all).toMatch(LINK);
        return LINK.exec(all())![1];
      },
    });
  }

  const read = (name: string) => readFileSync(join(path, name), 'utf8');
  const write = (name: string, text: string, mode = 0o600) => writeFileSync(join(path, name), text, { mode });
  if (config !== undefined) write('config.yaml', config);
  return {
    path,
    env,
    start,
    read,
    write,
    servers: () => parse(read('config.yaml'), { version: '1.1' })?.mcp_servers,
    roost: (args: string[], input?: string) => start(packagePath('bin/roost'), ['mcp', ...args], input),
  };
}

export async function hermesProgram() {
  return join(await ensureAgentPrograms(console.error), 'bin/hermes');
}
