import { Injectable } from '@nestjs/common';
import { LiveBus } from '#queue';

/** Has a person's open streams check their access now, on whichever API they are. They also check by themselves. */
@Injectable()
export class AccessChanges {
  constructor(private readonly bus: LiveBus) {}

  announce(userId: string): void {
    this.bus.publish(channelOf(userId), null);
  }

  /** Resolves with the way to stop listening. */
  listen(userId: string, onMessage: () => void): Promise<() => void> {
    return this.bus.subscribe(channelOf(userId), { onMessage, onLost() {} }).catch(() => () => {});
  }
}

function channelOf(userId: string): string {
  return `access:${userId.toLowerCase()}`;
}
