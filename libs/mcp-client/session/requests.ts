import type { ElicitRequestParams, ElicitResult, Progress } from '@modelcontextprotocol/client';
import { badReply, cancelled, ConnectionError } from '../connection-error.ts';
import { isObject, type JsonObject } from '../json.ts';
import { LIMITS } from '../limits.ts';
import { abandon, type Flight, type Message, type RequestId, type RpcError } from '../transport/wire.ts';

/** The signal aborts when the call ends, or when the server withdraws its question. */
export type ElicitHandler = (request: ElicitRequestParams, signal: AbortSignal) => Promise<ElicitResult>;

export interface RequestOptions {
  timeoutMs: number;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  onElicit?: ElicitHandler;
  headers?: Record<string, string>;
}

export type Answer = { result: JsonObject; error?: undefined } | { error: RpcError; result?: undefined };

export interface Pending extends Flight {
  id: number;
  method: string;
  options: RequestOptions;
  resolve(answer: Answer): void;
  reject(error: ConnectionError): void;
  timer: NodeJS.Timeout;
  onAbort?: () => void;
  /** Made only if the server asks a question during the request. */
  ended?: AbortController;
}

export interface RequestsHost {
  send(message: Message, flight: Flight): Promise<void> | undefined;
  cancel(id: number): void;
  explain(error: unknown): ConnectionError;
  onDrained(): void;
}

export function callTimeout(timeoutMs: number): ConnectionError {
  return new ConnectionError({
    code: 'call_timeout',
    message: `Timed out calling the server: no answer in ${Number((timeoutMs / 1000).toFixed(1))} s.`,
    fix: 'If the work really takes longer, give this server more seconds for a call (in a file, timeout).',
    stage: 'tools',
  });
}

/**
 * Matches answers to requests. The SDK can do this too, but it cannot tell whether a failed request had left,
 * and it refuses a whole list over one faulty item.
 */
export class Requests {
  /** Not a Map, whose outgrown tables form a chain that holds past requests and results until a full collection. */
  private readonly pending: Record<number, Pending> = {};
  private count = 0;
  private nextId = 1;

  constructor(private readonly host: RequestsHost) {}

  get size(): number {
    return this.count;
  }

  send(
    method: string,
    params: JsonObject,
    meta: JsonObject | undefined,
    options: RequestOptions,
  ): Promise<Answer> {
    return new Promise((resolve, reject) => {
      if (options.signal?.aborted) return reject(cancelled());
      if (this.count >= LIMITS.requestsInFlight) return reject(tooManyRequests());
      const id = this.nextId++;
      const timer = setTimeout(() => this.giveUp(request, callTimeout(options.timeoutMs)), options.timeoutMs);
      const request: Pending = { id, method, options, resolve, reject, timer, headers: options.headers };
      this.pending[id] = request;
      this.count++;
      if (options.signal) {
        request.onAbort = () => this.giveUp(request, cancelled());
        options.signal.addEventListener('abort', request.onAbort);
      }
      const _meta = options.onProgress ? { ...meta, progressToken: id } : meta;
      const fail = (error: unknown): void => this.fail(request, error);
      try {
        this.host
          .send({ jsonrpc: '2.0', id, method, params: _meta ? { ...params, _meta } : params }, request)
          ?.catch(fail);
      } catch (error) {
        fail(error);
      }
    });
  }

  /** Takes an answer or a progress report for one of these requests. False if the message is something else. */
  receive(message: Message): boolean {
    if (message.method === 'notifications/progress') {
      const { progressToken, ...progress } = message.params ?? {};
      this.find(progressToken)?.options.onProgress?.(progress as Progress);
      return true;
    }
    if (message.method !== undefined) return false;
    const request = this.find(message.id);
    if (!request) return true;
    const { result, error } = message;
    if (isObject(error)) request.resolve({ error: { ...error, message: String(error.message) } });
    else if (isObject(result)) request.resolve({ result });
    else request.reject(badReply('answered with neither a result nor an error'));
    this.finish(request);
    return true;
  }

  /** The request that a server's question belongs to. With several candidates it is not guessed: they may be different people's. */
  askedDuring(id: RequestId | undefined): Pending | undefined {
    if (id !== undefined) return this.find(id);
    const calls = Object.values(this.pending).filter(
      ({ method }) => method !== 'ping' && !method.endsWith('/list'),
    );
    return calls.every((call) => call.options.onElicit === calls[0]!.options.onElicit)
      ? calls.at(-1)
      : undefined;
  }

  failAll(error: ConnectionError): void {
    for (const request of Object.values(this.pending)) this.giveUp(request, error, false);
  }

  private find(id: unknown): Pending | undefined {
    return this.pending[Number(id)];
  }

  private fail(request: Pending, error: unknown): void {
    if (!(request.id in this.pending)) return;
    const failure = this.host.explain(error);
    // Only a wire can vouch that something which had left was not run.
    request.reject(
      request.sent && !(error instanceof ConnectionError) ? failure.with({ outcome: 'unknown' }) : failure,
    );
    this.finish(request);
  }

  private giveUp(request: Pending, error: ConnectionError, tellServer = true): void {
    request.reject(error.with({ outcome: request.sent ? 'unknown' : 'not_run' }));
    if (request.sent && tellServer) this.host.cancel(request.id);
    this.finish(request);
    abandon(request);
  }

  private finish(request: Pending): void {
    if (!(request.id in this.pending)) return;
    delete this.pending[request.id];
    this.count--;
    clearTimeout(request.timer);
    if (request.onAbort) request.options.signal!.removeEventListener('abort', request.onAbort);
    request.ended?.abort();
    if (this.count === 0) this.host.onDrained();
  }
}

function tooManyRequests(): ConnectionError {
  return new ConnectionError({
    kind: 'rate_limited',
    code: 'too_many_calls',
    message: `${LIMITS.requestsInFlight} calls to this server are already waiting, which is the limit.`,
    fix: 'Wait for some of them to finish.',
    stage: 'tools',
  });
}
