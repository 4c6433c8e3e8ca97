import { StringDecoder } from 'node:string_decoder';
import { createParser, type EventSourceMessage, type EventSourceParser } from 'eventsource-parser';
import type { Dispatcher } from 'undici';
import { cancelled, pastLimit } from '../connection-error.ts';
import { LIMITS } from '../limits.ts';
import { decodeChunks } from './decode.ts';
import type { Reply } from './http-failures.ts';
import type { Flight } from './wire.ts';

/** Receives a successful reply as it arrives. */
export interface StreamReader {
  onHeaders?(reply: Reply): void;
  onEvent?(event: EventSourceMessage): void;
  onRetry?(ms: number): void;
}

export const EVENT_STREAM = 'text/event-stream';
const ERROR_BODY_BYTES = 64 * 1024;

/** One request and its reply, on undici's lowest level: no fetch, no Response and no stream objects. */
export class HttpExchange implements Dispatcher.DispatchHandler {
  /** Whether any of this request reached a socket. */
  started = false;
  private reply: Reply | undefined;
  private readonly chunks: Buffer[] = [];
  private bytes = 0;
  private events: { parser: EventSourceParser; decoder: StringDecoder } | undefined;

  constructor(
    private readonly url: URL,
    private readonly flight: Flight,
    private readonly reader: StreamReader,
    private readonly resolve: (reply: Reply) => void,
    private readonly reject: (error: Error) => void,
  ) {
    flight.hangUp = () => reject(cancelled());
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    if (this.flight.abandoned) return controller.abort(cancelled());
    this.started = this.flight.sent = true;
    this.flight.hangUp = () => controller.abort(cancelled());
  }

  onResponseStart(
    _controller: Dispatcher.DispatchController,
    status: number,
    headers: Reply['headers'],
  ): void {
    if (status < 200) return;
    const type = String(headers['content-type'] ?? '').split(';', 1)[0]!;
    this.reply = { status, headers, type: type.trim().toLowerCase(), text: '', url: this.url };
    if (status >= 300) return;
    if (this.reply.type === EVENT_STREAM) {
      const parser = createParser({
        onEvent: (event) => {
          this.bytes = 0;
          this.reader.onEvent?.(event);
        },
        // Servers keep a quiet stream open with comments, for weeks.
        onComment: (comment) => (this.bytes = Math.max(0, this.bytes - comment.length - 4)),
        onRetry: (ms) => this.reader.onRetry?.(ms),
      });
      this.events = { parser, decoder: new StringDecoder() };
    }
    this.reader.onHeaders?.(this.reply);
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    this.bytes += chunk.length;
    if (this.bytes > LIMITS.frameBytes) {
      return controller.abort(pastLimit(`a message over ${LIMITS.frameBytes >> 20} MB`, 'handshake'));
    }
    if (this.events) return this.events.parser.feed(this.events.decoder.write(chunk));
    this.chunks.push(chunk);
    if (this.reply!.status >= 300 && this.bytes > ERROR_BODY_BYTES) {
      this.onResponseEnd();
      controller.abort(cancelled());
    }
  }

  onResponseEnd(): void {
    this.flight.hangUp = undefined;
    // Some servers end their last event with the stream instead of a blank line.
    if (this.events) this.events.parser.feed('\n\n');
    else this.reply!.text = decodeChunks(this.chunks.splice(0));
    this.resolve(this.reply!);
  }

  onResponseError(_controller: Dispatcher.DispatchController, error: Error): void {
    this.flight.hangUp = undefined;
    this.reject(error);
  }
}
