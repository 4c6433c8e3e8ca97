import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import https from 'node:https';
import { BlockList, isIP } from 'node:net';
import { unescape } from 'node:querystring';
import type { Duplex } from 'node:stream';
import { invalid, unavailable } from '#errors';
import { http } from '../node-http.ts';

function inSubnet(host: string, rule: string): boolean {
  const [, network = '', bits] = /^(.+)\/(\d{1,3})$/.exec(rule) ?? [];
  const version = isIP(network);
  if (version === 0 || isIP(host) !== version || Number(bits) > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const subnet = new BlockList();
  subnet.addSubnet(network, Number(bits), family);
  return subnet.check(host, family);
}

function bypasses(rule: string, host: string, port: string): boolean {
  if (rule === '*' || rule === host || inSubnet(host, rule)) return true;
  const [, name = '', rulePort = port] = /^\*?\.?\[?(.+?)\]?(?::(\d+))?$/.exec(rule) ?? [];
  return name !== '' && rulePort === port && (host === name || host.endsWith(`.${name}`));
}

/** The proxy that `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` choose for an address, in either case of letters. */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv): URL | undefined {
  const setting = (name: string): string => (env[name.toLowerCase()] || env[name] || '').trim();
  const secure = url.protocol === 'https:';
  const variable = secure ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const proxy = setting(variable);
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const rules = setting('NO_PROXY')
    .toLowerCase()
    .split(/[\s,]+/);
  if (!proxy || rules.some((rule) => bypasses(rule, host, url.port || (secure ? '443' : '80'))))
    return undefined;
  const parsed = URL.parse(proxy.includes('://') ? proxy : `http://${proxy}`);
  if (parsed && /^https?:$/.test(parsed.protocol)) return parsed;
  throw invalid(
    'invalid_proxy',
    `${variable} is not an HTTP or HTTPS address.`,
    'Write it as http://host:port.',
  );
}

export async function tunnel(proxy: URL, authority: string, signal: AbortSignal): Promise<Duplex> {
  const login = Buffer.from(unescape(`${proxy.username}:${proxy.password}`)).toString('base64');
  const headers = { host: authority, ...(proxy.username && { 'proxy-authorization': `Basic ${login}` }) };
  const client = proxy.protocol === 'https:' ? https : http;
  const request = client
    .request(proxy.origin, { method: 'CONNECT', path: authority, headers, agent: false, signal })
    .end();
  const [response, socket] = (await once(request, 'connect')) as [IncomingMessage, Duplex];
  if (response.statusCode === 200) return socket;
  socket.destroy();
  throw unavailable(
    'proxy_refused',
    `The proxy answered HTTP ${response.statusCode}.`,
    'Check HTTPS_PROXY and NO_PROXY.',
  );
}
