import {
  type IncomingMessage,
  type OutgoingHttpHeaders,
  request,
  type ServerResponse,
  STATUS_CODES,
} from 'node:http';
import type { Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { invalid } from '#errors';
import { canonicalHost, parseAuthority, portOf } from './addresses.ts';
import type { Guard } from './guard.ts';
import { describeNetworkError } from './network-error.ts';

/** One client's way to one host, from before it is opened. */
export interface Tunnel {
  closed: AbortSignal;
  cut(): void;
}

export interface ForwardProxyOptions {
  /** Its allowances apply: give a bot's shell `guard.with({})`, which has none. */
  guard: Guard;
  /** Throws a RoostError to refuse. It runs before DNS is asked, because a look-up can carry data out. */
  authorize(host: string, port: number, tunnel: Tunnel): Promise<void>;
}

export interface ForwardProxy {
  handleRequest: (req: IncomingMessage, res: ServerResponse) => void;
  handleConnect: (req: IncomingMessage, socket: Duplex, head: Buffer) => void;
}

/** How long a silent server may keep a tunnel whose client has finished sending. */
const HALF_CLOSED_MS = 5000;
const HOP_BY_HOP = [
  'connection',
  'expect',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
];

/** An HTTP proxy's two handlers, to mount on a server's `request` and `connect` events. */
export function createForwardProxy(options: ForwardProxyOptions): ForwardProxy {
  async function open(host: string, port: number, client: Duplex | ServerResponse): Promise<Socket> {
    const signal = closing(client);
    await options.authorize(host, port, { closed: signal, cut: () => client.destroy() });
    const upstream = await options.guard.connect(host, port, signal);
    if (signal.aborted) upstream.destroy();
    signal.throwIfAborted();
    signal.addEventListener('abort', () => upstream.destroy());
    return upstream;
  }

  async function forward(req: IncomingMessage, res: ServerResponse): Promise<void> {
    const url = URL.parse(req.url ?? '');
    if (url?.protocol !== 'http:') {
      throw invalid('invalid_url', 'The proxy needs a full http:// address.', 'Use CONNECT for HTTPS.');
    }
    const upstream = await open(canonicalHost(url.hostname), portOf(url), res);
    const headers = { ...endToEnd(req), host: url.host, connection: 'close' };
    const framing = req.headers['transfer-encoding'] ? { 'transfer-encoding': 'chunked' } : {};
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const path = url.pathname + url.search;
      const outgoing = request({
        method: req.method,
        path,
        headers: { ...headers, ...framing },
        createConnection: () => upstream,
      });
      outgoing.on('response', resolve).on('error', reject);
      outgoing.on('close', () => reject(Object.assign(new Error('no response'), { code: 'ECONNRESET' })));
      req.pipe(outgoing);
    });
    res.writeHead(response.statusCode ?? 502, endToEnd(response)).flushHeaders();
    pipeline(response, res, () => {});
  }

  async function splice(req: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const { host, port } = parseAuthority(req.url ?? '');
    const upstream = await open(host, port, client);
    client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    upstream.write(head);
    client.pipe(upstream).pipe(client);
    upstream.on('error', () => client.destroy());
    // The server's sockets are half-open, so an end alone would leave both sides waiting on each other.
    client.on('finish', () => client.destroy());
    upstream.on('finish', () => upstream.setTimeout(HALF_CLOSED_MS, () => client.destroy()));
  }

  return {
    handleRequest: (req, res) => {
      forward(req, res).catch((error: unknown) => {
        if (res.headersSent) return void res.destroy();
        const { status, headers, text } = refusal(error, req.url ?? '');
        res.writeHead(status, headers).end(text);
      });
    },
    handleConnect: (req, client, head) => {
      client.on('error', () => client.destroy());
      splice(req, client, head).catch((error: unknown) => {
        const { status, headers, text } = refusal(error, `https://${req.url}`);
        const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
        client.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines.join('')}\r\n${text}`, () =>
          client.destroy(),
        );
      });
    },
  };
}

function closing(stream: Duplex | ServerResponse): AbortSignal {
  const controller = new AbortController();
  stream.once('close', () => controller.abort());
  return controller.signal;
}

function endToEnd({ headers }: IncomingMessage): OutgoingHttpHeaders {
  const named = (headers.connection ?? '').toLowerCase().split(/\s*,\s*/);
  const dropped = new Set([...HOP_BY_HOP, ...named.filter((name) => name !== 'content-length')]);
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !dropped.has(name)));
}

function refusal(
  error: unknown,
  url: string,
): { status: number; headers: Record<string, string>; text: string } {
  const { kind, code, message, fix } = describeNetworkError(error, url);
  const text = `${message} ${fix}\n`;
  const headers = {
    'content-type': 'text/plain; charset=utf-8',
    'content-length': String(Buffer.byteLength(text)),
    'x-roost-error': code,
    connection: 'close',
  };
  return { status: kind === 'unavailable' ? 502 : 403, headers, text };
}
