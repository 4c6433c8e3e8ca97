import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { isIP, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import ipaddr from 'ipaddr.js';
import { invalid, unavailable } from '#errors';
import { authority } from './addresses.ts';

export interface ProxySettings {
  /** For port 80, and for everything when `https` is missing. */
  http?: string;
  https?: string;
  /** As in `NO_PROXY`: domains, `host:port`, CIDR ranges or `*`, separated by commas. */
  noProxy?: string;
  /**
   * Asks the proxy for the name, not for the checked address: for proxies that allow hosts by name.
   * The proxy then resolves the name again, so it must itself refuse private addresses.
   */
  byName?: boolean;
}

export function proxyFor(settings: ProxySettings, host: string, port: number): URL | undefined {
  const address = port === 80 ? settings.http || settings.https : settings.https || settings.http;
  const exceptions = (settings.noProxy ?? '').toLowerCase().split(/[\s,]+/);
  if (!address || exceptions.some((entry) => excepts(entry, host, port))) return undefined;
  const url = URL.parse(address.includes('://') ? address : `http://${address}`);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw invalid(
    'invalid_proxy',
    'HTTPS_PROXY or HTTP_PROXY is not an HTTP or HTTPS address.',
    'Write it as http://proxy.example.com:3128.',
  );
}

function excepts(entry: string, host: string, port: number): boolean {
  if (entry === '*') return true;
  if (isIP(host) && ipaddr.isValidCIDR(entry)) {
    const [address, range] = [ipaddr.parse(host), ipaddr.parseCIDR(entry)];
    return address.kind() === range[0].kind() && address.match(range);
  }
  const domain = entry.replace(/^\*?\./, '');
  return [host, `[${host}]`, authority(host, port)].some(
    (name) => name === domain || name.endsWith(`.${domain}`),
  );
}

/** Turns a connection to the proxy into a connection to the target. */
export async function tunnel(
  socket: Socket,
  proxy: URL,
  target: string,
  signal: AbortSignal,
): Promise<Socket> {
  const headers: Record<string, string> = { host: target };
  if (proxy.username) {
    const login = unescape(`${proxy.username}:${proxy.password}`);
    headers['proxy-authorization'] = `Basic ${Buffer.from(login).toString('base64')}`;
  }
  const asking = request({ method: 'CONNECT', path: target, headers, createConnection: () => socket });
  asking.on('error', () => {}).end();
  try {
    const [response, , head] = (await once(asking, 'connect', { signal })) as [
      IncomingMessage,
      Socket,
      Buffer,
    ];
    if (response.statusCode !== 200) {
      throw unavailable(
        'proxy_refused',
        `The proxy answered ${response.statusCode} when asked for ${target}.`,
        "Whoever set HTTPS_PROXY should check the proxy's credentials, and which hosts it allows.",
      );
    }
    if (head.length > 0) socket.unshift(head);
    return socket;
  } catch (error) {
    socket.destroy();
    throw signal.aborted ? signal.reason : error;
  }
}
