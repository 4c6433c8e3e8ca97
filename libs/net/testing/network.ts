import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { onTestFinished } from 'vitest';
import { Guard, type GuardOptions, systemDial } from '../index.ts';

/** Stands for the internet. It is never dialled: the dialler below only ever opens loopback. */
export const PUBLIC = '93.184.216.34';

export async function listen(server: Server) {
  const sockets = new Set<{ destroy(): void }>();
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { port: (server.address() as AddressInfo).port, sockets };
}

/** A guard whose every dial, to whatever address and port, arrives at one loopback port. */
export function guardTo(port: number | undefined, options: GuardOptions = {}) {
  const dialled: string[] = [];
  const guard = new Guard({
    resolve: async (host) => (host.endsWith('.internal') ? ['10.0.0.5'] : [PUBLIC]),
    ...options,
    async dial(address, asked, signal) {
      dialled.push(`${address}:${asked}`);
      if (!port) throw new Error('this test has no server');
      return systemDial('127.0.0.1', port, signal);
    },
  });
  onTestFinished(() => guard.close());
  return { guard, dialled };
}
