import { Readable, Writable } from 'node:stream';
import { type AnyMessage, ndJsonStream } from '@agentclientprotocol/sdk';
import { z } from 'zod';

export const MAX_FRAME_BYTES = 8 * 1024 ** 2;
const MAX_OPEN_REQUESTS = 64;

const Frame = z.object({
  id: z.union([z.number(), z.string().max(200)]).nullish(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string(), data: z.unknown().optional() }).optional(),
});

export interface AcpHandlers {
  notification(method: string, params: unknown): void;
  /** Resolves to undefined for a method that is not served. */
  request(method: string, params: unknown): Promise<unknown>;
}

/**
 * ACP with a peer that is not trusted. Unlike the SDK's own client, it handles frames strictly in order,
 * limits the peer's open requests, and never copies the peer's words to the console.
 */
export class AcpConnection {
  /** Resolves with the reason once the peer has gone or broken a limit. */
  readonly closed: Promise<unknown>;
  readonly #writer: WritableStreamDefaultWriter<AnyMessage>;
  readonly #handlers: AcpHandlers;
  readonly #waiting = new Map<unknown, PromiseWithResolvers<unknown>>();
  #nextId = 1;
  #openRequests = 0;

  constructor(stdin: Writable, stdout: Readable, handlers: AcpHandlers) {
    const input = Readable.toWeb(stdout) as ReadableStream<Uint8Array>;
    const stream = ndJsonStream(Writable.toWeb(stdin), input, { maxMessageBytes: MAX_FRAME_BYTES });
    this.#writer = stream.writable.getWriter();
    this.#handlers = handlers;
    this.closed = this.#read(stream.readable).catch((error: unknown) => error);
  }

  /** Stays pending if the peer goes away: race it with `closed`. */
  request(method: string, params: object): Promise<unknown> {
    const id = this.#nextId++;
    const reply = Promise.withResolvers<unknown>();
    this.#waiting.set(id, reply);
    void this.#send({ id, method, params });
    return reply.promise;
  }

  notify(method: string, params: object): void {
    void this.#send({ method, params });
  }

  async #send(frame: object): Promise<void> {
    // A write fails only when the peer has gone, which `closed` reports.
    await this.#writer.write({ jsonrpc: '2.0', ...frame } as AnyMessage).catch(() => {});
  }

  async #read(frames: ReadableStream<AnyMessage>): Promise<undefined> {
    for await (const raw of frames) {
      const { id, method, params, result, error } = Frame.parse(raw);
      if (method === undefined) {
        const reply = this.#waiting.get(id);
        this.#waiting.delete(id);
        if (error)
          reply?.reject(new Error(`${error.message} ${JSON.stringify(error.data ?? '')}`.slice(0, 500)));
        else reply?.resolve(result);
      } else if (id == null) {
        this.#handlers.notification(method, params);
      } else {
        if (++this.#openRequests > MAX_OPEN_REQUESTS) throw new Error('It made too many requests at once.');
        void this.#answer(id, method, params).finally(() => this.#openRequests--);
      }
    }
  }

  async #answer(id: number | string, method: string, params: unknown): Promise<void> {
    const result = await this.#handlers.request(method, params).catch(() => undefined);
    await this.#send(result ? { id, result } : { id, error: { code: -32601, message: 'Not served' } });
  }
}
