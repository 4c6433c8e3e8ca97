import type { Tx } from '#db';
import type { Destination, KnownChat } from '../chat-directory.ts';
import type { HeldAccount } from './held-account.ts';

/** What comes with an event from a paired person. */
export interface Arrival {
  account: HeldAccount;
  /** The sender's own chat, which has their role. */
  person: KnownChat;
  /** Where it took place. */
  to: Destination;
  /** The transaction that marks the event handled. Until one commits, the event comes again. */
  commit: <T>(work: (tx: Tx) => Promise<T>) => Promise<T>;
  /** Roost's own answer to it. */
  answer: (tx: Tx, markdown: string) => Promise<unknown>;
}
