import { expect } from 'vitest';
import { cliFor } from './cli.ts';

/** `roost up`, as `npm start` runs it, with its own Postgres and Valkey under `folder`. */
export async function roostUp(folder: string, port: number, env: Record<string, string> = {}) {
  const url = `http://127.0.0.1:${port}`;
  const { child, output, finished } = startUp(folder, port, env);
  await expect
    .poll(() => output.stdout.includes('Roost is ready at') || child.exitCode !== null, { timeout: 110_000 })
    .toBe(true);
  expect(output.stdout, output.stderr).toContain(`Roost is ready at ${url}`);
  return {
    url,
    pid: child.pid!,
    output,
    setupUrl: /http\S+\/setup#\S+/.exec(output.stdout)?.[0],
    interrupt() {
      child.kill('SIGINT');
      return finished;
    },
  };
}

export function startUp(folder: string, port: number, env: Record<string, string> = {}, data = 'data') {
  return cliFor({ url: '', folder }).start(['up', '--data', `${folder}/${data}`, '--port', String(port)], {
    env: { ROOST_REGISTRY_URL: 'off', ...env },
  });
}
