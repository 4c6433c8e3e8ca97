import type { Client, JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { ConnectionError } from '../connection-error.ts';
import { abandon, type Flight, type Message, type Wire } from '../transport/wire.ts';

const METHOD_NOT_FOUND = -32601;

/** Lets the SDK's client use a wire that it neither starts nor closes. */
export class SdkChannel implements Transport {
  onmessage: Transport['onmessage'];
  onclose: Transport['onclose'];
  /** The SDK rewraps a transport's errors, and loses their fix. */
  failure: ConnectionError | undefined;

  constructor(
    private readonly wire: Wire,
    readonly hasPerRequestStream: boolean,
    private readonly probeMs: number,
  ) {}

  async start(): Promise<void> {}

  async close(): Promise<void> {
    const { onclose } = this;
    this.onclose = this.onmessage = undefined;
    onclose?.();
  }

  setProtocolVersion(version: string): void {
    this.wire.setProtocolVersion?.(version);
  }

  async send(sent: JSONRPCMessage, options?: Parameters<Transport['send']>[1]): Promise<void> {
    const message = sent as Message;
    const flight: Flight = {};
    options?.requestSignal?.addEventListener('abort', () => abandon(flight), { once: true });
    try {
      if (message.method === 'server/discover' && this.hasPerRequestStream) await this.probe(message, flight);
      else await this.wire.send(message, flight);
    } catch (error) {
      if (error instanceof ConnectionError) this.failure = error;
      throw error;
    }
    if (this.hasPerRequestStream) options?.onRequestStreamEnd?.();
  }

  /** Older servers meet an unknown request with any status, a broken stream or silence. All of it means "no". */
  private async probe(message: Message, flight: Flight): Promise<void> {
    const timer = setTimeout(() => flight.sent && abandon(flight), this.probeMs);
    try {
      await this.wire.send(message, flight);
    } catch (error) {
      const heard =
        error instanceof ConnectionError && (error.status !== undefined || error.outcome === 'unknown');
      if (!heard || error.stage === 'sign-in' || error.stage === 'tls' || error.kind === 'too_large')
        throw error;
      this.onmessage?.({
        jsonrpc: '2.0',
        id: message.id!,
        error: { code: METHOD_NOT_FOUND, message: error.message },
      });
    } finally {
      clearTimeout(timer);
    }
  }
}

/** Keeps a stateless server's change notifications coming. Resolves once the first attempt has settled. */
export async function subscribe(
  client: Client,
  onGap: () => void,
  waitToRetry: () => Promise<boolean>,
): Promise<void> {
  const listen = () => client.listen({ toolsListChanged: true }, { timeout: 5000 }).catch(() => undefined);
  let subscription = await listen();
  void (async () => {
    for (;;) {
      await subscription?.closed;
      if (!(await waitToRetry())) return;
      subscription = await listen();
      if (subscription) onGap();
    }
  })();
}
