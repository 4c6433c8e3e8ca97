import { isIP, type Socket } from 'node:net';
import {
  connect as connectTls,
  type ConnectionOptions,
  createSecureContext,
  getCACertificates,
  type SecureContext,
} from 'node:tls';
import { callbackify } from 'node:util';
import { Agent, type buildConnector, type Dispatcher } from 'undici';
import { invalid } from '#errors';
import {
  authority,
  canonicalHost,
  isPort,
  isPrivateLiteral,
  isPublicAddress,
  parseAuthority,
  portOf,
  privateAddress,
} from './addresses.ts';
import { proxyFor, type ProxySettings, tunnel } from './company-proxy.ts';
import { type Dial, dialFirst, orAbort, type Resolve, systemDial, systemResolve, whenReady } from './dial.ts';
import { findRoostError } from './network-error.ts';
import { fetchFollowing } from './redirects.ts';

export interface Allowances {
  /** `host:port` entries that are allowed although private, by plain HTTP too. */
  privateHosts?: string[];
  /** Only for addresses that the operator chose, such as a local model. */
  allowPrivate?: boolean;
}

export interface GuardOptions extends Allowances {
  resolve?: Resolve;
  dial?: Dial;
  proxy?: ProxySettings;
  /** PEM certificates, trusted besides the usual ones. */
  extraCa?: string;
}

export interface TlsSettings {
  /** Trusted besides the usual authorities and the operator's. */
  ca?: string | Buffer;
  cert?: string | Buffer;
  key?: string | Buffer;
  passphrase?: string;
}

export type GuardedRequestInit = Omit<RequestInit, 'dispatcher'> & {
  /** A pool from `guard.dispatcher()`, in place of the shared one. */
  dispatcher?: Dispatcher;
};

const CONNECT_MS = 20_000;

/** The one way out for traffic whose destination a customer or a bot can choose. */
export class Guard {
  readonly #options: GuardOptions;
  readonly #privateHosts: Set<string>;
  // Parsing the root certificates is slow, so guards made by `with` share the result.
  #trust: { context?: SecureContext } = {};
  #pool: Dispatcher | undefined;

  constructor(options: GuardOptions = {}) {
    this.#options = options;
    const entries = (options.privateHosts ?? []).map(parseAuthority);
    this.#privateHosts = new Set(entries.map(({ host, port }) => authority(host, port)));
  }

  /** The same network with these allowances in place of the present ones, and a pool of its own. */
  with({ privateHosts, allowPrivate }: Allowances): Guard {
    const guard = new Guard({ ...this.#options, privateHosts, allowPrivate });
    guard.#trust = this.#trust;
    return guard;
  }

  /** What can be told without DNS: HTTPS unless an allowed private host, no private literal, no password. */
  checkUrl(address: string | URL): URL {
    const url = this.#checkTarget(address);
    if (url.protocol === 'https:' || this.#allows(canonicalHost(url.hostname), portOf(url))) return url;
    throw invalid(
      'https_required',
      `${url.origin} uses plain HTTP, which others on the way can read.`,
      'Use an address that starts with https://.',
    );
  }

  /** Resolves once, checks every answer, and dials only those. */
  async connect(name: string, port: number, cancel?: AbortSignal): Promise<Socket> {
    const host = canonicalHost(name);
    if (!isPort(port))
      throw invalid('invalid_address', `${port} is not a port.`, 'Use a port from 1 to 65535.');
    const allowed = this.#allows(host, port);
    if (!allowed && isPrivateLiteral(host)) throw privateAddress(host, port);

    const signal = deadline(cancel);
    const addresses = await this.#resolve(host, signal);
    const isPublic = addresses.every(isPublicAddress);
    if (!allowed && !isPublic) throw privateAddress(host, port);

    const settings = this.#options.proxy;
    const proxy = isPublic && settings && proxyFor(settings, host, port);
    if (!proxy) return this.#dial(addresses, port, signal);
    return dialFirst(settings.byName ? [host] : addresses, signal, async (target, attempt) =>
      tunnel(await this.#reachProxy(proxy, attempt), proxy, authority(target, port), attempt),
    );
  }

  /** For protocols other than HTTP that begin with a TLS handshake. */
  async connectTls(host: string, port: number, cancel?: AbortSignal): Promise<Socket> {
    const socket = await this.connect(host, port, cancel);
    return startTls(socket, canonicalHost(host), { secureContext: this.secureContext() }, deadline(cancel));
  }

  /** A new pool, which the caller closes. It sets no time limit on answers, so streams can idle. */
  dispatcher(tls?: TlsSettings): Dispatcher {
    return this.#createPool(tls, { headersTimeout: 0, bodyTimeout: 0 });
  }

  /** Takes plain HTTP too: call `checkUrl` first for an address that will be given a credential. */
  readonly fetch = async (address: string | URL, init: GuardedRequestInit = {}): Promise<Response> => {
    const dispatcher = init.dispatcher ?? (this.#pool ??= this.#createPool());
    try {
      return await fetchFollowing(
        this.#checkTarget(address),
        { ...init, dispatcher } as RequestInit,
        (next, previous) => (previous.protocol === 'https:' ? this.checkUrl(next) : this.#checkTarget(next)),
      );
    } catch (error) {
      throw findRoostError(error) ?? error;
    }
  };

  /** The authorities to trust, for protocols that start TLS themselves on a socket from `connect`. */
  secureContext(tls: TlsSettings = {}): SecureContext {
    const create = (): SecureContext => {
      const extra = [this.#options.extraCa, tls.ca].flatMap((ca) => (ca ? [ca] : []));
      const ca = extra.length > 0 ? [...getCACertificates('default'), ...extra] : undefined;
      return createSecureContext({ ca, cert: tls.cert, key: tls.key, passphrase: tls.passphrase });
    };
    return tls.ca || tls.cert ? create() : (this.#trust.context ??= create());
  }

  /** Ends the shared pool. Idle connections also end by themselves after a few seconds. */
  async close(): Promise<void> {
    const pool = this.#pool;
    this.#pool = undefined;
    await pool?.destroy();
  }

  #allows(host: string, port: number): boolean {
    return this.#options.allowPrivate === true || this.#privateHosts.has(authority(host, port));
  }

  #checkTarget(address: string | URL): URL {
    const url = URL.parse(String(address));
    if (!url || !/^https?:$/.test(url.protocol)) {
      throw invalid(
        'invalid_url',
        'That is not a web address.',
        'Write it in full, such as https://example.com/mcp.',
      );
    }
    if (url.username || url.password) {
      throw invalid(
        'credentials_in_url',
        `The address of ${url.host} has a user name or password in it.`,
        'Take it out of the address, and give it as a token or a header.',
      );
    }
    const [host, port] = [canonicalHost(url.hostname), portOf(url)];
    if (isPrivateLiteral(host) && !this.#allows(host, port)) throw privateAddress(host, port);
    return url;
  }

  async #resolve(host: string, signal: AbortSignal): Promise<string[]> {
    if (isIP(host)) return [host];
    const addresses = await orAbort((this.#options.resolve ?? systemResolve)(host), signal);
    if (addresses.length > 0) return addresses;
    throw Object.assign(new Error(`${host} has no address`), { code: 'ENOTFOUND' });
  }

  #dial(addresses: string[], port: number, signal: AbortSignal): Promise<Socket> {
    const dial = this.#options.dial ?? systemDial;
    return dialFirst(addresses, signal, (address, attempt) => dial(address, port, attempt));
  }

  async #reachProxy(proxy: URL, signal: AbortSignal): Promise<Socket> {
    const host = canonicalHost(proxy.hostname);
    const socket = await this.#dial(await this.#resolve(host, signal), portOf(proxy), signal);
    return proxy.protocol === 'https:'
      ? startTls(socket, host, { secureContext: this.secureContext() }, signal)
      : socket;
  }

  #createPool(tls?: TlsSettings, options: Agent.Options = {}): Dispatcher {
    const settings = { secureContext: this.secureContext(tls), ALPNProtocols: ['http/1.1'] };
    const open = async (target: Pick<URL, 'hostname' | 'port' | 'protocol'>): Promise<Socket> => {
      const socket = await this.connect(target.hostname, portOf(target));
      if (target.protocol !== 'https:') return socket;
      return startTls(socket, canonicalHost(target.hostname), settings, deadline());
    };
    return new Agent({ ...options, connect: callbackify(open) as unknown as buildConnector.connector });
  }
}

function deadline(cancel?: AbortSignal): AbortSignal {
  return AbortSignal.any([AbortSignal.timeout(CONNECT_MS), ...(cancel ? [cancel] : [])]);
}

function startTls(
  socket: Socket,
  host: string,
  settings: ConnectionOptions,
  signal: AbortSignal,
): Promise<Socket> {
  const servername = isIP(host) ? undefined : host;
  return whenReady(
    connectTls({ ...settings, socket, host, servername, rejectUnauthorized: true }),
    'secureConnect',
    signal,
  );
}
