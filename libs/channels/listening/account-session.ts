import { Injectable } from '@nestjs/common';
import type { ListenStatus, Place } from '#chat-platforms';
import { Prisma, type Tx } from '#db';
import { Log } from '#platform';
import { problemOf } from '../platforms.ts';
import { Trouble } from '../trouble.ts';
import { Admission } from './admission.ts';
import { Courier } from './courier.ts';
import type { HeldAccount } from './held-account.ts';
import { Inbox } from './inbox.ts';
import { LiveReplies } from './live-replies.ts';
import { Pump } from './pump.ts';

const RECENT_THREADS = 50;

export interface AccountSession {
  account: HeldAccount;
  /** Looks at the outbox and at the replies that are being written. */
  wake(): void;
  /** Resolves once nothing is in flight. */
  stop(): Promise<void>;
}

/** Ties together what a worker does for one account: listen, handle what arrived, and send. */
@Injectable()
export class AccountSessions {
  constructor(
    private readonly admission: Admission,
    private readonly inbox: Inbox,
    private readonly courier: Courier,
    private readonly trouble: Trouble,
    private readonly log: Log,
  ) {}

  start(account: HeldAccount): AccountSession {
    const { signal } = account;
    const pump = (what: string, work: () => Promise<number>): Pump => new Pump(what, work, signal, this.log);
    const live = new LiveReplies(account);
    // One pump for both, so that a draft and the reply that replaces it never cross.
    const sending = pump('sending to a chat', async () => {
      const waitMs = await this.courier.deliver(account);
      return waitMs > 0 ? Math.min(waitMs, await live.show()) : 0;
    });
    const handling = (type: 'message' | 'button'): Pump =>
      pump('handling a chat event', () => this.inbox.handleNext(account, type).finally(() => sending.poke()));
    // A press does not wait behind a download.
    const arrivals = { message: handling('message'), button: handling('button') };
    const pumps = [sending, ...Object.values(arrivals)];

    const listening = account.platform.listen({
      signal,
      cursor: account.row.cursor,
      chats: () => account.fenced((tx) => placesOf(tx, account.id)),
      onEvent: async (event) => {
        if (await this.admission.admit(account, event)) arrivals[event.type].poke();
      },
      async onCursor(cursor) {
        await account.fenced((tx) =>
          tx.chatAccount.updateMany({ where: { id: account.id }, data: { cursor } }),
        );
      },
      onStatus: async (status) => {
        await account.fenced(async (tx) => {
          await recordStatus(tx, account.id, status);
          if (status.state === 'blocked') await this.trouble.report(tx, account.row, 'blocked', status.error);
          if (status.state === 'connected') await this.trouble.over(tx, account, 'blocked');
        });
        sending.poke();
      },
    });
    // Without a listener the lease is not renewed, and the account is claimed anew.
    const listened = listening.finally(() => account.end());
    this.log.background('a chat listener', listened, { accountId: account.id });
    for (const each of pumps) each.poke();

    return {
      account,
      wake: () => sending.poke(),
      async stop() {
        account.end();
        await Promise.allSettled([listened, ...pumps.map((each) => each.settled())]);
      },
    };
  }
}

async function recordStatus(tx: Tx, id: string, status: ListenStatus): Promise<void> {
  const problem = 'error' in status ? problemOf(status.error) : Prisma.DbNull;
  await tx.chatAccount.updateMany({ where: { id }, data: { status: status.state, problem } });
  if (status.state !== 'connected') return;
  // The outage is over, so what it held up need not wait any longer.
  await tx.outboxRow.updateMany({
    where: { accountId: id, finishedAt: null, problem: { path: ['code'], equals: 'chat_unreachable' } },
    data: { notBefore: null },
  });
}

/** The places whose history is read after a gap. */
function placesOf(tx: Tx, accountId: string): Promise<Place[]> {
  return tx.$queryRaw<Place[]>`
    SELECT external_id AS chat, '' AS thread FROM chats WHERE account_id = ${accountId}::uuid AND approved
    UNION ALL (
      SELECT c.external_id, t.thread FROM chats c
      JOIN chat_threads t ON t.chat_id = c.id JOIN conversations v ON v.id = t.conversation_id
      WHERE c.account_id = ${accountId}::uuid AND t.thread <> '' AND v.updated_at > now() - interval '30 days'
      ORDER BY v.updated_at DESC LIMIT ${RECENT_THREADS})`.then((places) =>
    places.map(({ chat, thread }) => ({ chat, thread: thread || undefined })),
  );
}
