import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { startMcpServer, type TestServerOptions } from '#test/mcp-servers';
import {
  type ConnectionOptions,
  localNetwork,
  localSpawn,
  McpConnection,
  type Ports,
  resultText,
  type ServerEntry,
  shapeResult,
} from '../index.ts';

export const ports = { network: await localNetwork({}), spawn: localSpawn() };
export const QUICK_RETRY = { firstMs: 10, maxMs: 50 };

export function closedAfterTest<T extends { close(): unknown }>(thing: T): T {
  onTestFinished(async () => {
    await thing.close();
  });
  return thing;
}

export async function serve(options?: TestServerOptions) {
  return closedAfterTest(await startMcpServer(options));
}

export async function connect(entry: ServerEntry, extra: Ports = {}, options: ConnectionOptions = {}) {
  const connection = new McpConnection(
    'demo',
    entry,
    { ...ports, ...extra },
    { retry: QUICK_RETRY, ...options },
  );
  await closedAfterTest(connection).start();
  return connection;
}

export const remote = (url: string, rest: object = {}): ServerEntry => ({ transport: 'http', url, ...rest });

export const program = (file: string, args: string[] = [], rest: object = {}): ServerEntry => ({
  transport: 'stdio',
  command: file.endsWith('.sh') ? 'sh' : process.execPath,
  args: [join(import.meta.dirname, file), ...args],
  ...rest,
});

export async function textFrom(connection: McpConnection, ...call: Parameters<McpConnection['call']>) {
  return resultText(await shapeResult(await connection.call(...call)));
}

export const namesOf = (tools: readonly { name: string }[]) => tools.map(({ name }) => name);

/** A zombie is dead: whether it has been reaped is up to the machine's init. */
export function isAlive(pid: number) {
  try {
    return !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
