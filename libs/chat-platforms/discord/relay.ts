import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import type { Transport } from '../transport.ts';

export interface Relay {
  /** To dial in place of the gateway's address. */
  url: string;
  close(): void;
}

/**
 * Discord's gateway library opens its own socket, and can be given neither a proxy nor an authority to trust.
 * So it dials this loopback address, which takes one connection and carries it to the gateway.
 */
export async function relayTo(gateway: string, transport: Transport): Promise<Relay> {
  const target = new URL(gateway);
  const secret = `/${randomUUID()}`;
  const upstream = (await transport.connect(target)).on('error', () => {});
  const server = createServer((_request, response) => response.destroy());
  let used = false;

  server.on('upgrade', (request, client) => {
    const [path, query = ''] = (request.url ?? '').split('?');
    if (used || path !== secret) return void client.destroy();
    used = true;
    server.close();
    const headers = Object.entries({ ...request.headers, host: target.host });
    const lines = headers.map(([name, value]) => `${name}: ${String(value)}`);
    upstream.write([`GET ${target.pathname}?${query} HTTP/1.1`, ...lines, '', ''].join('\r\n'));
    pipeline(client, upstream).catch(() => {});
    pipeline(upstream, client).catch(() => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}${secret}`,
    close() {
      server.close();
      // A connection in use ends with the library's closing handshake.
      if (!used) upstream.destroy();
    },
  };
}
