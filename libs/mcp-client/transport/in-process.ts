import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { closed, missingPort } from '../connection-error.ts';
import type { InProcessServer } from '../ports.ts';
import type { InProcessEntry } from '../server-entry.ts';
import type { Flight, Message, Wire, WireContext } from './wire.ts';

export class InProcessWire implements Wire {
  private starting: Promise<InProcessServer> | undefined;
  private readonly serverSide: Transport;

  constructor(
    private readonly entry: InProcessEntry,
    private readonly context: WireContext,
  ) {
    this.serverSide = {
      start: async () => {},
      send: async (message, options) => context.onMessage(message as Message, options?.relatedRequestId),
      close: async () => {
        this.serverSide.onclose?.();
        context.onLost(closed());
      },
    };
  }

  async start(): Promise<void> {
    this.starting = this.makeServer();
    await this.starting;
  }

  send(message: Message, flight: Flight): undefined {
    flight.sent = true;
    this.serverSide.onmessage?.(message as JSONRPCMessage);
  }

  async close(): Promise<void> {
    const server = await this.starting?.catch(() => undefined);
    await server?.close();
  }

  private async makeServer(): Promise<InProcessServer> {
    const { inProcess } = this.context.ports;
    if (!inProcess) throw missingPort('A built-in app');
    const server = await inProcess(this.entry.app);
    await server.connect(this.serverSide);
    return server;
  }
}
