import type { ChatPlatform } from '#chat-platforms';
import type { ChatAccount, TenantDb, Tx } from '#db';

/** An account for which this worker, and no other, listens and sends. */
export class HeldAccount {
  readonly id: string;
  readonly workspaceId: string;
  readonly botId: string;
  private readonly ended = new AbortController();
  /** Start nothing new once it has aborted. What is in flight may still be recorded. */
  readonly signal = this.ended.signal;
  /** The platform asked for silence until then. */
  quietUntil = 0;
  private expiry: NodeJS.Timeout | undefined;

  constructor(
    readonly row: ChatAccount,
    readonly platform: ChatPlatform,
    private readonly db: TenantDb,
  ) {
    this.id = row.id;
    this.workspaceId = row.workspaceId;
    this.botId = row.botId;
  }

  /** A transaction that fails if another worker has taken over, and holds up a takeover until it ends. */
  fenced<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    return this.db.run(this.workspaceId, async (tx) => {
      const mine = await tx.$queryRaw<unknown[]>`
        SELECT 1 AS held FROM chat_accounts WHERE id = ${this.id}::uuid AND fence = ${this.row.fence} FOR KEY SHARE`;
      if (mine.length > 0) return work(tx);
      this.end();
      throw new Error('This worker no longer has the chat account.');
    });
  }

  /** It ends by itself then, unless this is called again. */
  trustUntil(moment: number): void {
    clearTimeout(this.expiry);
    this.expiry = setTimeout(() => this.end(), moment - performance.now()).unref();
  }

  slowDown(seconds: number): void {
    this.quietUntil = Math.max(this.quietUntil, Date.now() + seconds * 1000);
  }

  end(): void {
    clearTimeout(this.expiry);
    this.ended.abort();
  }
}
