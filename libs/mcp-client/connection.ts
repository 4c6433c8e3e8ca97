import { EventEmitter } from 'node:events';
import type { CallToolResult, Progress } from '@modelcontextprotocol/client';
import { asConnectionError, cancelled, closed, ConnectionError } from './connection-error.ts';
import type { JsonObject } from './json.ts';
import type { Ports } from './ports.ts';
import { Redactor } from './redactor.ts';
import { DEFAULTS, type ServerEntry } from './server-entry.ts';
import { callTool } from './session/call-tool.ts';
import { discover } from './session/discover.ts';
import type { ServerInfo } from './session/handshake.ts';
import type { QuestionOptions } from './session/questions.ts';
import type { ElicitHandler } from './session/requests.ts';
import type { Session } from './session/session.ts';
import { ToolList } from './session/tool-list.ts';
import { Upkeep } from './session/upkeep.ts';
import {
  RETRY_DELAYS,
  retryDelay,
  type RetryDelays,
  settleWithin,
  STABLE_MS,
  toMs,
  unlessAborted,
} from './timing.ts';
import type { Callable, McpTool } from './tools/catalog.ts';
import { serverAlias, toolsetName } from './tools/names.ts';

/** `idle` has no session and needs none until the next call. `failed` and `needs_sign_in` are retried for ever. */
export type ConnectionState =
  | 'disabled'
  | 'idle'
  | 'connecting'
  | 'connected'
  | 'failed'
  | 'needs_sign_in'
  | 'closed';

export interface ConnectionOptions extends QuestionOptions {
  retry?: RetryDelays;
  /** Stands for the server in its tools' names. See `serverAliases`. */
  alias?: string;
  /** Runs each attempt to connect that no call is waiting for, so that their number can be limited. */
  admit?: (attempt: () => Promise<unknown>) => Promise<unknown>;
}

export interface CallOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  onElicit?: ElicitHandler;
  /** The call is refused, with `tool_changed`, unless the tool still has this fingerprint. */
  fingerprint?: string;
}

interface Live {
  session: Session;
  upkeep: Upkeep;
  since: number;
}

/** One server, kept usable for as long as this object is open. Emits `state` and `tools` when they change. */
export class McpConnection extends EventEmitter<{ state: [ConnectionState]; tools: [readonly McpTool[]] }> {
  readonly alias: string;
  state: ConnectionState;
  /** Why the state is `failed` or `needs_sign_in`. */
  error: ConnectionError | undefined;
  server: ServerInfo | undefined;
  /** Removes this connection's credentials from text. */
  readonly redact: (text: string) => string;

  private readonly redactor: Redactor;
  private readonly list: ToolList;
  private readonly closing = new AbortController();
  private readonly firstList = Promise.withResolvers<void>();
  private readonly retiring = new Set<Session>();
  private live: Live | undefined;
  private loading: Promise<void> | undefined;
  private starting: Promise<void> | undefined;
  private connecting: Promise<Live> | undefined;
  private retryTimer: NodeJS.Timeout | undefined;
  private failures = 0;

  constructor(
    readonly name: string,
    readonly entry: ServerEntry,
    private readonly ports: Ports,
    private readonly options: ConnectionOptions = {},
  ) {
    super();
    this.alias = options.alias ?? serverAlias(name);
    this.state = entry.enabled === false ? 'disabled' : 'idle';
    this.redactor = new Redactor(entry);
    this.redact = this.redactor.redact;
    this.list = new ToolList({
      alias: this.alias,
      entry,
      ports,
      redactor: this.redactor,
      session: () => this.live?.session,
      onChanged: () => {
        this.firstList.resolve();
        this.emit('tools', this.tools);
      },
      onFailed: (session, error) => this.drop(session, asConnectionError(error, 'tools', this.redact)),
    });
  }

  /** Those that pass the filter. They stay listed while the server is away. */
  get tools(): readonly McpTool[] {
    return (this.state !== 'closed' && this.list.catalog?.exposed) || [];
  }

  get allTools(): readonly McpTool[] {
    return this.list.catalog?.all ?? [];
  }

  get toolset(): string | undefined {
    return this.tools.length > 0 ? toolsetName(this.name) : undefined;
  }

  /** Tools that were left out, and parts of the filter that have no effect. */
  get notes(): string[] {
    return [...this.list.skipped, ...(this.list.catalog?.notes ?? [])];
  }

  /** An exposed tool, by the server's name for it or by its `localName`. */
  findTool(name: string): McpTool | undefined {
    return this.list.catalog?.find(name)?.tool;
  }

  /** Resolves after the first attempt, or at once for a lazy server with a saved list. Never rejects: see `state`. */
  start(): Promise<void> {
    this.starting ??= (async () => {
      if (this.state === 'disabled') return;
      await this.loadSaved();
      if (!this.entry.lazy || !this.list.catalog) await this.connectInBackground();
    })();
    return this.starting;
  }

  /** Starts, and waits at most `waitMs` for a tool list, saved or fresh. Resolves to whether there is one. */
  async ready(waitMs: number): Promise<boolean> {
    await settleWithin(waitMs, Promise.race([this.start(), this.firstList.promise]));
    return this.list.catalog !== undefined;
  }

  /** Brings the tool list up to date now, connecting if need be. Never rejects: see `state`. */
  async refresh(): Promise<void> {
    await (this.live ? this.list.refresh() : undefined);
    if (!this.live) await this.connect().catch(() => {});
  }

  /**
   * Resolves to the server's result, which may be an error result. Rejects with a `ConnectionError`, whose
   * `outcome` says whether the tool can have run. A call is sent again only if it cannot have.
   */
  async call(name: string, args: JsonObject = {}, options: CallOptions = {}): Promise<CallToolResult> {
    const { signal, onElicit, fingerprint } = options;
    const onProgress: CallOptions['onProgress'] =
      options.onProgress &&
      (({ message, ...counts }) =>
        options.onProgress?.(
          typeof message === 'string' ? { ...counts, message: this.redact(message) } : counts,
        ));
    const timeoutMs = toMs(this.entry.timeoutSeconds ?? DEFAULTS.timeoutSeconds);
    for (let resent = false; ; resent = true) {
      let { live } = this;
      if (!live || (this.list.stale && (fingerprint !== undefined || !this.findTool(name)))) {
        live = await this.prepare(signal);
      }
      const callable = this.permit(name, fingerprint);
      live.upkeep.callStarted();
      try {
        const request = { timeoutMs, signal, onProgress, onElicit };
        const result = await callTool(live.session, callable, args, request, this.redactor);
        if (this.state === 'needs_sign_in' && live === this.live) this.setState('connected');
        return result;
      } catch (thrown) {
        const error =
          thrown instanceof ConnectionError
            ? thrown
            : asConnectionError(thrown, 'tools', this.redact).with({ outcome: 'unknown' });
        if (error.code === 'sign_in_required') this.setState('needs_sign_in', error);
        if (error.endsSession || error.status === 401) this.drop(live.session, error);
        if (resent || !error.endsSession || error.outcome !== 'not_run') throw error;
      } finally {
        live.upkeep.callEnded();
      }
    }
  }

  /** Fails the running calls, and resolves when no process, socket or timer is left. */
  async close(): Promise<void> {
    this.setState('closed');
    this.closing.abort();
    clearTimeout(this.retryTimer);
    this.retire();
    const sessions = [...this.retiring].map((session) => session.close());
    await Promise.allSettled([this.connecting, ...sessions]);
    await this.list.close();
  }

  private loadSaved(): Promise<void> {
    return (this.loading ??= this.list.loadSaved());
  }

  private async prepare(signal: AbortSignal | undefined): Promise<Live> {
    try {
      if (this.live) await unlessAborted(this.list.refresh(), signal);
      return await unlessAborted(this.connect(), signal);
    } catch (error) {
      throw signal?.aborted ? cancelled() : error;
    }
  }

  private permit(name: string, fingerprint: string | undefined): Callable {
    const callable = this.list.catalog?.find(name);
    if (!callable) {
      const message = `${this.name} has no tool named ${this.redactor.excerpt(name)}, or its filter hides it.`;
      throw new ConnectionError({
        kind: 'not_found',
        code: 'unknown_tool',
        message,
        fix: 'List its tools.',
        stage: 'tools',
      });
    }
    if (fingerprint === undefined || fingerprint === callable.tool.fingerprint) return callable;
    const message = `The definition of ${this.redactor.excerpt(name)} has changed since it was reviewed.`;
    throw new ConnectionError({
      kind: 'conflict',
      code: 'tool_changed',
      message,
      fix: 'Review it again.',
      stage: 'tools',
    });
  }

  private async connectInBackground(): Promise<void> {
    const attempt = (): Promise<unknown> => this.connect().catch(() => {});
    const admitted = this.options.admit?.(attempt) ?? attempt();
    await unlessAborted(admitted, this.closing.signal).catch(() => {});
  }

  private async connect(): Promise<Live> {
    if (this.state === 'closed' || this.state === 'disabled') throw closed();
    if (this.live) return this.live;
    this.connecting ??= this.openSession().finally(() => (this.connecting = undefined));
    return this.connecting;
  }

  private async openSession(): Promise<Live> {
    clearTimeout(this.retryTimer);
    await this.loadSaved();
    if (!this.error) this.setState('connecting');
    // Two copies of one program could fight over its files or its port.
    if (this.entry.transport === 'stdio')
      await Promise.all([...this.retiring].map((session) => session.released));
    const accept = this.list.beginListing();
    const { elicitation, onSample } = this.options;
    const { entry, ports, redactor } = this;
    const onToolsChanged = (): void => this.list.announceChange();
    const onEnded = (session: Session, error: ConnectionError): void => this.drop(session, error);
    const found = await discover(
      { entry, ports, redactor, elicitation, onSample, onToolsChanged, onEnded },
      this.closing.signal,
    ).catch((error: ConnectionError) => {
      this.fail(error);
      throw error;
    });
    const { session } = found;
    if (this.closing.signal.aborted) {
      await session.close();
      throw closed();
    }
    const upkeep = new Upkeep(session, entry, {
      onDead: (error) => this.drop(session, error),
      onRecycle: () => {
        this.retire();
        this.setState('idle');
      },
    });
    const live = (this.live = { session, upkeep, since: Date.now() });
    this.server = session.server;
    accept(found);
    this.setState('connected');
    return live;
  }

  /** Takes the session out of use. Its running calls may still finish. */
  private retire(): void {
    if (!this.live) return;
    const { session, upkeep, since } = this.live;
    this.live = undefined;
    if (Date.now() - since > STABLE_MS) this.failures = 0;
    upkeep.stop();
    this.retiring.add(session);
    void session.released.then(() => this.retiring.delete(session));
    session.retire();
  }

  private drop(session: Session, error: ConnectionError): void {
    if (session !== this.live?.session) return;
    this.retire();
    this.fail(error);
  }

  private fail(error: ConnectionError): void {
    if (this.state === 'closed') return;
    const delays = this.options.retry ?? RETRY_DELAYS;
    const asked = Math.min((error.retryAfterSeconds ?? 0) * 1000, delays.maxMs);
    const delay = Math.max(asked, retryDelay(this.failures++, delays));
    this.ports.log?.('debug', `${this.name}: ${error.message} Trying again in ${Math.round(delay)} ms.`);
    clearTimeout(this.retryTimer);
    this.retryTimer = setTimeout(() => void this.connectInBackground(), delay).unref();
    this.setState(error.code === 'sign_in_required' ? 'needs_sign_in' : 'failed', error);
  }

  private setState(state: ConnectionState, error?: ConnectionError): void {
    if (this.state === 'closed') return;
    const changed = state !== this.state || error?.code !== this.error?.code;
    this.state = state;
    this.error = error;
    if (changed) this.emit('state', state);
  }
}
