import type { Response } from 'express';
import type { RoostRequest } from './actor.ts';

const RECHECK_MS = 5000;
const MAX_UNSENT_BYTES = 32 * 2 ** 20;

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
    const recheck = (): void => void request.authorize?.().catch(() => this.end());
    const listening = request.onAccessChange?.(recheck);
    const timer = setInterval(() => {
      recheck();
      // A comment, so that proxies keep the connection open.
      this.write(':\n\n');
    }, RECHECK_MS);
    this.signal.addEventListener('abort', () => {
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
