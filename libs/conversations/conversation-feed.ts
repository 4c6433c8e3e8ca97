import { Injectable } from '@nestjs/common';
import type { ConversationEvent } from '#contracts/conversations';
import { LiveBus, type LiveListener } from '#queue';

/** A conversation's events as they happen, from any process to any other. */
@Injectable()
export class ConversationFeed {
  constructor(private readonly bus: LiveBus) {}

  publish(conversationId: string, event: ConversationEvent): void {
    this.bus.publish(`conversation:${conversationId}`, event);
  }

  subscribe(conversationId: string, listener: LiveListener<ConversationEvent>): Promise<() => void> {
    return this.bus.subscribe(`conversation:${conversationId}`, listener);
  }
}
