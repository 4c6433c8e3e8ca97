import { isObject, type JsonObject } from '../json.ts';
import { META_KEYS } from '../protocol.ts';
import { pause, RETRY_DELAYS, retryDelay, settleWithin, STABLE_MS, unlessAborted } from '../timing.ts';
import { abandon, type Flight, type Message, type Wire } from '../transport/wire.ts';

const ACKNOWLEDGEMENT_MS = 5000;

export interface SubscriptionHost {
  wire: Wire;
  envelope: JsonObject;
  signal: AbortSignal;
  cancel(id: string): void;
  /** Notifications may have been missed. */
  onGap(): void;
}

interface Attempt {
  id: string;
  flight: Flight;
  acknowledged: boolean;
  /** Resolves on the acknowledgement or the end, whichever is first. */
  settled: PromiseWithResolvers<void>;
  ended: PromiseWithResolvers<void>;
}

/** Keeps a stateless server's change notifications coming. It is no request: nothing waits for its end. */
export class Subscription {
  private attempt: Attempt | undefined;
  private count = 0;

  constructor(private readonly host: SubscriptionHost) {}

  /** Resolves once the first attempt has settled. */
  async start(): Promise<void> {
    void this.keepUp(await this.listen());
  }

  /** False if the message is something else. */
  receive({ id, method, params }: Message): boolean {
    const { attempt } = this;
    if (!attempt) return false;
    if (method === 'notifications/subscriptions/acknowledged') {
      if (isObject(params?._meta) && params._meta[META_KEYS.subscriptionId] === attempt.id) {
        attempt.acknowledged = true;
        attempt.settled.resolve();
      }
      return true;
    }
    const endsIt = (method === 'notifications/cancelled' ? params?.requestId : !method && id) === attempt.id;
    if (endsIt) end(attempt);
    return endsIt;
  }

  private async listen(): Promise<Attempt> {
    const { wire, envelope: _meta, signal } = this.host;
    const attempt: Attempt = (this.attempt = {
      id: `listen:${this.count++}`,
      flight: {},
      acknowledged: false,
      settled: Promise.withResolvers(),
      ended: Promise.withResolvers(),
    });
    const params = { _meta, notifications: { toolsListChanged: true } };
    try {
      wire
        .send({ jsonrpc: '2.0', id: attempt.id, method: 'subscriptions/listen', params }, attempt.flight)
        ?.catch(() => end(attempt));
    } catch {
      end(attempt);
    }
    await settleWithin(ACKNOWLEDGEMENT_MS, unlessAborted(attempt.settled.promise, signal));
    if (!attempt.acknowledged && !attempt.flight.abandoned) {
      if (!signal.aborted) this.host.cancel(attempt.id);
      end(attempt);
    }
    return attempt;
  }

  private async keepUp(first: Attempt): Promise<void> {
    let attempt = first;
    for (let failures = 0; ; failures++) {
      const since = Date.now();
      await attempt.ended.promise;
      if (Date.now() - since > STABLE_MS) failures = 0;
      if (!(await pause(retryDelay(failures, RETRY_DELAYS), this.host.signal))) return;
      attempt = await this.listen();
      if (attempt.acknowledged) this.host.onGap();
    }
  }
}

function end({ flight, settled, ended }: Attempt): void {
  abandon(flight);
  settled.resolve();
  ended.resolve();
}
