import { Injectable } from '@nestjs/common';
import { unavailable } from '#errors';
import { Valkey } from './valkey.ts';

export interface LiveListener<Message> {
  onMessage(message: Message): void;
  /** The subscription has ended and messages may have been missed: start again from Postgres. */
  onLost(): void;
}

interface Channel {
  listeners: Set<LiveListener<unknown>>;
  subscribed: Promise<unknown>;
}

/** Tells whoever is watching right now. Nothing is kept, so publish only what Postgres will also say. */
@Injectable()
export class LiveBus {
  private readonly channels = new Map<string, Channel>();

  constructor(private readonly valkey: Valkey) {
    valkey.subscriber.on('message', (name: string, text: string) => {
      const message: unknown = JSON.parse(text);
      for (const listener of this.channels.get(name)?.listeners ?? []) listener.onMessage(message);
    });
    valkey.subscriber.on('close', () => {
      const listeners = [...this.channels.values()].flatMap((channel) => [...channel.listeners]);
      this.channels.clear();
      for (const listener of listeners) listener.onLost();
    });
  }

  publish(name: string, message: unknown): void {
    // If Valkey is away, so are the subscriptions, and their owners will re-read.
    this.valkey.client.publish(name, JSON.stringify(message)).catch(() => {});
  }

  /** Resolves, with the way to unsubscribe, once no later message can be missed. */
  async subscribe<Message>(name: string, listener: LiveListener<Message>): Promise<() => void> {
    const channel = this.channels.get(name) ?? {
      listeners: new Set(),
      subscribed: this.valkey.subscriber.subscribe(name),
    };
    this.channels.set(name, channel);
    channel.listeners.add(listener);
    const unsubscribe = (): void => {
      channel.listeners.delete(listener);
      if (channel.listeners.size > 0 || this.channels.get(name) !== channel) return;
      this.channels.delete(name);
      this.valkey.subscriber.unsubscribe(name).catch(() => {});
    };
    await channel.subscribed.catch((error: unknown) => {
      unsubscribe();
      throw unavailable(
        'live_updates_unavailable',
        'Live updates are unavailable.',
        'Try again shortly.',
        error,
      );
    });
    return unsubscribe;
  }
}
