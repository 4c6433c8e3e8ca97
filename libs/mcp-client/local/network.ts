import { once } from 'node:events';
import { connect, isIPv6 } from 'node:net';
import { type ConnectionOptions, getCACertificates } from 'node:tls';
import type { Network } from '../ports.ts';
import type { TlsSettings } from '../server-entry.ts';
import { proxyFor, tunnel } from './proxy.ts';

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
  const { Agent, Pool, ProxyAgent } = await import('undici');
  return {
    dispatcher(settings) {
      const tls = tlsOptions(settings);
      return new Agent({
        factory(origin) {
          const proxy = proxyFor(new URL(origin), env);
          // Many proxies allow tunnels only to port 443, so plain HTTP is forwarded instead.
          return proxy
            ? new ProxyAgent({ uri: proxy.href, requestTls: tls, proxyTunnel: false })
            : new Pool(origin, { connect: tls });
        },
      });
    },
    async connect(host, port) {
      const authority = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
      const proxy = proxyFor(new URL(`https://${authority}`), env);
      const signal = AbortSignal.timeout(CONNECT_MS);
      if (proxy) return tunnel(proxy, authority, signal);
      const socket = connect({ host, port });
      await once(socket, 'connect', { signal }).catch((error: unknown) => {
        socket.destroy();
        throw error;
      });
      return socket;
    },
  };
}
