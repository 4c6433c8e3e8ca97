import { once } from 'node:events';
import { connect, isIPv6 } from 'node:net';
import { type ConnectionOptions, getCACertificates } from 'node:tls';
import type { Network } from '../ports.ts';
import type { TlsSettings } from '../server-entry.ts';

const CONNECT_MS = 10_000;

function tlsOptions({ ca, cert, key, passphrase, verify }: TlsSettings): ConnectionOptions {
  return {
    // Added to the usual authorities, because a private server may sign people in through a public one.
    ca: ca === undefined ? undefined : [ca, ...getCACertificates()],
    cert,
    key,
    passphrase,
    rejectUnauthorized: verify !== false,
  };
}

/** The machine's own network, with no address guard: for a person's own configuration, never a customer's. */
export async function localNetwork(env: NodeJS.ProcessEnv = process.env): Promise<Network> {
  const setting = (name: string): string => (env[name.toLowerCase()] || env[name] || '').trim();
  // The rest of undici (fetch, WebSocket, caches, mocks) would take longer to load than a whole test of a server.
  const { default: Agent } = await import('undici/lib/dispatcher/agent.js');
  const hasProxy = setting('HTTPS_PROXY') || setting('HTTP_PROXY');
  const proxies = hasProxy ? new (await import('./proxies.ts')).Proxies(setting) : undefined;
  return {
    dispatcher(settings) {
      const tls = tlsOptions(settings);
      return proxies?.dispatcher(tls) ?? new Agent({ connect: tls });
    },
    async connect(host, port) {
      const authority = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
      const signal = AbortSignal.timeout(CONNECT_MS);
      const tunnel = await proxies?.connect(authority, signal);
      if (tunnel) return tunnel;
      const socket = connect({ host, port });
      await once(socket, 'connect', { signal }).catch((error: unknown) => {
        socket.destroy();
        throw error;
      });
      return socket;
    },
  };
}
