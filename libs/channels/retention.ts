import { SystemDb } from '#db';
import { Extends } from '#platform';
import { type Sweep, sweeps } from '#queue';

const daysAgo = (days: number): Date => new Date(Date.now() - days * 24 * 3600_000);

@Extends(sweeps)
export class ChatRetention implements Sweep {
  readonly everyMs = 3600_000;

  constructor(private readonly db: SystemDb) {}

  sweep(): Promise<void> {
    return this.db.across('chat retention', async (tx) => {
      // History is read back for seven days, so an older event cannot come again.
      await tx.chatEventRow.deleteMany({ where: { receivedAt: { lt: daysAgo(8) }, sealedEvent: null } });
      await tx.outboxRow.deleteMany({ where: { finishedAt: { lt: daysAgo(30) } } });
      await tx.chatPairingCode.deleteMany({ where: { expiresAt: { lt: daysAgo(8) } } });
    });
  }
}
