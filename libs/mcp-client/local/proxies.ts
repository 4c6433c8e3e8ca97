import type { Socket } from 'node:net';
import { connect as connectTls, type ConnectionOptions } from 'node:tls';
import { Agent, type Dispatcher, Pool, ProxyAgent } from 'undici';
import { canonicalHost, portOf, proxyFor, systemDial, tunnel } from '#net';

/** The proxies that `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` choose. */
export class Proxies {
  constructor(private readonly setting: (name: string) => string) {}

  /** As in curl, each scheme has its own variable, and neither stands in for the other. */
  choose(url: URL): URL | undefined {
    const address = this.setting(url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY');
    const settings = { https: address, noProxy: this.setting('NO_PROXY') };
    return proxyFor(settings, canonicalHost(url.hostname), portOf(url));
  }

  dispatcher(tls: ConnectionOptions): Dispatcher {
    return new Agent({
      factory: (origin) => {
        const proxy = this.choose(new URL(origin));
        // Many proxies allow tunnels only to port 443, so plain HTTP is forwarded instead.
        return proxy
          ? new ProxyAgent({ uri: proxy.href, requestTls: tls, proxyTunnel: false })
          : new Pool(origin, { connect: tls });
      },
    });
  }

  async connect(authority: string, signal: AbortSignal): Promise<Socket | undefined> {
    const proxy = this.choose(new URL(`https://${authority}`));
    if (!proxy) return undefined;
    const host = canonicalHost(proxy.hostname);
    const socket = await systemDial(host, portOf(proxy), signal);
    return tunnel(
      proxy.protocol === 'https:' ? connectTls({ socket, host }) : socket,
      proxy,
      authority,
      signal,
    );
  }
}
