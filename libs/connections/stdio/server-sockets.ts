import { once } from 'node:events';
import { mkdir, rm } from 'node:fs/promises';
import { createServer as createHttpServer } from 'node:http';
import { createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createForwardProxy, type ForwardProxyOptions, type Guard, parseAuthority } from '#net';
import { type Bridge, createSocketFolder, giveToSandboxUser } from '#sandbox';
import { PROXY_PORT } from './commands.ts';

const MAX_CONNECTIONS = 256;

export interface ServerSockets {
  bridges: Bridge[];
  emptyFolder: string;
  close(): Promise<void>;
}

/** A stdio server's ways out: an HTTP proxy, and one port for each forward. The guard checks both. */
export async function openServerSockets(
  options: ForwardProxyOptions,
  forwards: string[],
): Promise<ServerSockets> {
  const folder = await createSocketFolder();
  const proxy = createForwardProxy(options);
  const servers = new Map<number, Server>([
    [PROXY_PORT, createHttpServer(proxy.handleRequest).on('connect', proxy.handleConnect)],
  ]);
  for (const { host, port } of forwards.map((forward) => parseAuthority(forward)))
    servers.set(port, forwardTo(options.guard, host, port));

  const clients = new Set<Socket>();
  const close = async (): Promise<void> => {
    for (const server of servers.values()) server.close();
    for (const client of clients) client.destroy();
    await rm(folder, { recursive: true, force: true });
  };
  const listen = async ([port, server]: [number, Server]): Promise<Bridge> => {
    const socketPath = join(folder, `${port}.sock`);
    server.maxConnections = MAX_CONNECTIONS;
    server.on('connection', (client) => clients.add(client.on('close', () => clients.delete(client))));
    await once(server.listen(socketPath), 'listening');
    await giveToSandboxUser(socketPath);
    return { port, socketPath };
  };
  try {
    const emptyFolder = join(folder, 'empty');
    await mkdir(emptyFolder);
    return { bridges: await Promise.all([...servers].map(listen)), emptyFolder, close };
  } catch (error) {
    await close();
    throw error;
  }
}

function forwardTo(guard: Guard, host: string, port: number): Server {
  return createServer((client) => {
    client.on('error', () => client.destroy());
    guard.connect(host, port).then(
      (upstream) => pipeline(client, upstream, client, () => upstream.destroy()),
      () => client.destroy(),
    );
  });
}
