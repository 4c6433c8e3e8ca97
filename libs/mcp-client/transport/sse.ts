import type { EventSourceMessage } from 'eventsource-parser';
import { badReply, ConnectionError } from '../connection-error.ts';
import { parseJson } from '../json.ts';
import type { RemoteEntry } from '../server-entry.ts';
import { Endpoint } from './endpoint.ts';
import { EVENT_STREAM } from './http-exchange.ts';
import type { Reply } from './http-failures.ts';
import { type Flight, type Message, messagesIn, type Wire, type WireContext } from './wire.ts';

/** The transport of 2024-11-05: everything arrives on one stream, which first names the address to post to. */
export class SseWire implements Wire {
  private readonly endpoint: Endpoint;
  private readonly headers: Record<string, string> = { 'content-type': 'application/json' };
  private postTo: URL | undefined;

  constructor(
    entry: RemoteEntry,
    private readonly context: WireContext,
  ) {
    this.endpoint = new Endpoint(entry, context.ports, context.redactor);
  }

  start(): Promise<void> {
    return new Promise((resolve, reject) => {
      let streamUrl = this.endpoint.url;
      const onEvent = (event: EventSourceMessage): void => {
        if (event.event !== 'endpoint') return this.deliver(event);
        const url = URL.parse(event.data.trim(), streamUrl.href);
        if (url?.origin !== streamUrl.origin)
          return reject(badReply('asked for messages to be sent to another origin'));
        this.postTo = url;
        resolve();
      };
      const end = (error: ConnectionError): void =>
        this.postTo ? this.context.onLost(error) : reject(error);
      const reader = { onEvent, onHeaders: (reply: Reply) => (streamUrl = reply.url) };
      this.endpoint
        .request({ method: 'GET', headers: { accept: EVENT_STREAM } }, {}, reader)
        .then((reply) => end(this.streamFailure(reply)), end);
    });
  }

  setProtocolVersion(version: string): void {
    this.headers['mcp-protocol-version'] = version;
  }

  async send(message: Message, flight: Flight): Promise<void> {
    const body = JSON.stringify(message);
    const reply = await this.endpoint.request(
      { method: 'POST', url: this.postTo, headers: this.headers, body },
      flight,
    );
    if (reply.status >= 300) throw this.endpoint.failure(reply).with({ endsSession: reply.status === 404 });
  }

  close(): Promise<void> {
    return this.endpoint.close();
  }

  private deliver(event: EventSourceMessage): void {
    if (event.event && event.event !== 'message') return;
    for (const message of messagesIn(parseJson(event.data))) this.context.onMessage(message);
  }

  private streamFailure(reply: Reply): ConnectionError {
    if (reply.status < 300 && reply.type === EVENT_STREAM) return badReply('ended its event stream');
    const error = this.endpoint.failure(reply);
    if (reply.status !== 400 && reply.status !== 405) return error;
    return error.with({ fix: 'Check the address. A newer server needs transport: sse removed.' });
  }
}
