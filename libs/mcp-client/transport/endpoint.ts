import { unescape } from 'node:querystring';
import { createSecureContext } from 'node:tls';
import type { Dispatcher } from 'undici';
import { messageOf } from '#errors';
import { asConnectionError, badEntry, cancelled, ConnectionError, missingPort } from '../connection-error.ts';
import { LIMITS } from '../limits.ts';
import type { Ports } from '../ports.ts';
import type { Redactor } from '../redactor.ts';
import type { RemoteEntry, TlsSettings } from '../server-entry.ts';
import { http } from '../node-http.ts';
import { HttpExchange, type StreamReader } from './http-exchange.ts';
import { headerOf, networkFailure, type Reply, statusFailure } from './http-failures.ts';
import type { Flight } from './wire.ts';

export interface HttpRequest {
  method: 'GET' | 'POST' | 'DELETE';
  headers: Record<string, string>;
  body?: string;
  /** Another address on the same origin. */
  url?: URL;
  /** A refusal is returned as it is, without asking for new credentials. */
  optional?: boolean;
}

/** These describe the message itself, so an entry cannot set them. */
const OWN_HEADERS = /^(content-(length|type)|transfer-encoding|connection|accept-encoding|mcp-session-id)$/;

/** A remote server's address, with its headers, credentials and rules for redirects. */
export class Endpoint {
  url: URL;
  private readonly headers: Record<string, string>;
  private readonly dispatcher: Dispatcher;

  constructor(
    private readonly entry: RemoteEntry,
    private readonly ports: Ports,
    private readonly redactor: Redactor,
  ) {
    ({ url: this.url, headers: this.headers } = checkRemote(entry));
    if (this.headers.authorization) redactor.remember(this.headers.authorization);
    if (!ports.network) throw missingPort('A remote server');
    this.dispatcher = ports.network.dispatcher({ ...entry.tls, key: entry.tls?.key ?? entry.tls?.cert });
  }

  /** Resolves when the reply has ended, whatever its status. */
  async request(request: HttpRequest, flight: Flight, reader: StreamReader = {}): Promise<Reply> {
    const { credentials } = this.ports;
    let url = request.url ?? this.url;
    let redirects = 0;
    let challenged = false;
    for (;;) {
      const headers = { ...this.headers, ...request.headers };
      const authorization = credentials && (await this.signIn(credentials.authorization()));
      if (authorization) {
        headers.authorization = authorization;
        this.redactor.remember(authorization);
      }
      if (flight.abandoned) throw cancelled();
      const reply = await this.exchange(url, request, headers, flight, reader);
      const { status } = reply;
      if (status < 300) return reply;
      this.ports.log?.('debug', `${request.method} ${this.redactor.address(url)}: HTTP ${status}`);

      const target = redirectOf(reply, request.method);
      if (target) {
        flight.sent = false;
        this.checkRedirect(url, target, ++redirects, 'mcp-session-id' in headers);
        url = target;
        if (request.method === 'POST' && !request.url) this.url = target;
        continue;
      }
      const wwwAuthenticate = headerOf(reply, 'www-authenticate');
      const refused = status === 401 || (status === 403 && wwwAuthenticate !== undefined);
      if (!refused || !credentials || challenged || request.optional) return reply;
      challenged = true;
      flight.sent = false;
      const challenge = { status, wwwAuthenticate, usedAuthorization: authorization };
      if (!(await this.signIn(credentials.onUnauthorized(challenge)))) return reply;
    }
  }

  failure(reply: Reply): ConnectionError {
    return statusFailure(reply, this.entry.oauth !== undefined, this.redactor);
  }

  async close(): Promise<void> {
    await this.dispatcher.destroy();
  }

  private signIn<T>(step: Promise<T>): Promise<T> {
    return step.catch((error: unknown) => {
      throw asConnectionError(error, 'sign-in', this.redactor.redact);
    });
  }

  private exchange(
    url: URL,
    { method, body }: HttpRequest,
    headers: Record<string, string>,
    flight: Flight,
    reader: StreamReader,
  ): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const exchange: HttpExchange = new HttpExchange(url, flight, reader, resolve, (error) =>
        reject(networkFailure(error, url, exchange.started, this.redactor)),
      );
      const path = url.pathname + url.search;
      // The caller keeps the time: undici's own five minutes would cut long calls and quiet streams.
      const options = { origin: url.origin, path, method, headers, body, headersTimeout: 0, bodyTimeout: 0 };
      this.dispatcher.dispatch(options, exchange);
    });
  }

  private checkRedirect(from: URL, to: URL, count: number, inSession: boolean): void {
    const refuse = (message: string, fix: string): never => {
      throw new ConnectionError({ code: 'redirect_refused', message, fix, stage: 'handshake' });
    };
    if (count > LIMITS.redirects) {
      refuse(
        `${this.redactor.address(from)} redirects more than ${LIMITS.redirects} times.`,
        'Check the address.',
      );
    }
    if (to.origin === from.origin) return;
    const { entry } = this;
    const anonymous =
      !inSession &&
      !this.ports.credentials &&
      !this.headers.authorization &&
      !entry.tls?.cert &&
      Object.keys(entry.headers ?? {}).length === 0 &&
      from.search === '' &&
      this.redactor.redact(from.href) === from.href;
    if (anonymous && (to.protocol === 'https:' || to.protocol === from.protocol)) return;
    refuse(
      `${this.redactor.address(from)} redirects to another origin, ${this.redactor.address(to)}. Nothing was sent there.`,
      'If you trust that address, use it in place of this one.',
    );
  }
}

/** 302 and 303 can mean that a POST was carried out, so only a GET follows them. */
function redirectOf(reply: Reply, method: string): URL | null {
  const location = headerOf(reply, 'location');
  const follows =
    [301, 307, 308].includes(reply.status) || (method === 'GET' && [302, 303].includes(reply.status));
  return follows && location ? URL.parse(location, reply.url.href) : null;
}

/** Refuses what could never be sent, without quoting a value that may be secret. */
export function checkRemote(entry: RemoteEntry): { url: URL; headers: Record<string, string> } {
  const url = URL.parse(entry.url);
  if (!url || (url.protocol !== 'https:' && url.protocol !== 'http:')) {
    throw badEntry(
      'The address is not an HTTP or HTTPS URL.',
      'Write it in full, as in https://example.com/mcp.',
    );
  }
  const headers: Record<string, string> = { 'user-agent': 'roost' };
  if (url.username || url.password) {
    headers.authorization = `Basic ${Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64')}`;
  }
  for (const [name, value] of Object.entries(entry.headers ?? {})) {
    try {
      http.validateHeaderName(name);
      http.validateHeaderValue(name, value.trim());
    } catch {
      throw badEntry(
        `The header ${/^[\w-]*/.exec(name)![0]} holds a character that HTTP does not allow.`,
        'Remove line breaks and special characters from its name and value.',
      );
    }
    if (!OWN_HEADERS.test(name.toLowerCase())) headers[name.toLowerCase()] = value.trim();
  }
  checkTls(entry.tls ?? {});
  return { url, headers };
}

function checkTls({ ca, cert, key, passphrase }: TlsSettings): void {
  if (ca !== undefined && !/-----BEGIN [A-Z ]*CERTIFICATE-----/.test(ca)) {
    throw badEntry(
      'The CA bundle holds no PEM certificate.',
      'Give it in PEM form, from "BEGIN CERTIFICATE" on.',
    );
  }
  if (!cert) return;
  try {
    createSecureContext({ cert, key: key ?? cert, passphrase });
  } catch (error) {
    throw badEntry(
      `The client certificate and key cannot be used: ${messageOf(error)}.`,
      'Check that both are PEM, that they belong together, and that the passphrase is right.',
    );
  }
}
