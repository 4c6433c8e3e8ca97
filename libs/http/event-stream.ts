import type { Response } from 'express';
import { RoostError } from '#errors';
import type { RoostRequest } from './actor.ts';

const RECHECK_MS = 5000;
const MAX_UNSENT_BYTES = 32 * 2 ** 20;
/** For one person on one API. Each costs a socket, and a check of access every few seconds. */
export const MAX_OPEN_STREAMS = 2000;

const openByPerson = new Map<string | undefined, number>();

function countOpen(userId: string | undefined, change: 1 | -1): void {
  const open = (openByPerson.get(userId) ?? 0) + change;
  if (open > MAX_OPEN_STREAMS) {
    throw new RoostError({
      kind: 'rate_limited',
      code: 'too_many_streams',
      message: `You have ${MAX_OPEN_STREAMS} event streams open.`,
      fix: 'Close those that you no longer read.',
    });
  }
  if (open > 0) openByPerson.set(userId, open);
  else openByPerson.delete(userId);
}

/** Server-sent events, one JSON value each. It ends when the reader leaves, falls far behind or loses access. */
export class EventStream<Event> {
  private readonly ended = new AbortController();
  readonly signal = this.ended.signal;

  constructor(private readonly response: Response) {
    if (response.closed) {
      this.ended.abort();
      return;
    }
    const request = response.req as RoostRequest;
    const userId = request.actor?.userId;
    countOpen(userId, 1);
    const recheck = (): void => void request.authorize?.().catch(() => this.end());
    const listening = request.onAccessChange?.(recheck);
    const timer = setInterval(() => {
      recheck();
      // A comment, so that proxies keep the connection open.
      this.write(':\n\n');
    }, RECHECK_MS);
    this.signal.addEventListener('abort', () => {
      countOpen(userId, -1);
      clearInterval(timer);
      void listening?.then((stop) => stop());
    });
    response.on('close', () => this.ended.abort());
  }

  send(event: Event): void {
    this.write(`data: ${JSON.stringify(event)}\n\n`);
  }

  end(): void {
    this.write('');
    this.ended.abort();
    this.response.end();
  }

  // Headers wait for the first write, so that a failure before it is still an ordinary error reply.
  private write(text: string): void {
    if (this.signal.aborted || this.response.writableEnded) return;
    if (!this.response.headersSent) {
      this.response
        .setHeader('x-accel-buffering', 'no')
        .writeHead(200, { 'content-type': 'text/event-stream' });
    }
    if (this.response.writableLength > MAX_UNSENT_BYTES) this.response.destroy();
    else this.response.write(text);
  }
}
