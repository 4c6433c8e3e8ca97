import { Injectable } from '@nestjs/common';
import type { NoticePage, NoticeQuery, NoticeSettings, NoticeSettingsChange } from '#contracts/notices';
import { newestFirst, TenantDb, toPage, type Tx } from '#db';
import { type Member, type Relation, type ResourceAccess, resourceAccess } from '#http';
import { Mailer } from '#mailer';
import { Clock, Extends } from '#platform';

/** A member's own notices and settings. */
@Injectable()
export class NoticeService {
  constructor(
    private readonly db: TenantDb,
    private readonly mailer: Mailer,
    private readonly clock: Clock,
  ) {}

  list({ workspaceId, userId }: Member, query: NoticeQuery): Promise<NoticePage> {
    const open = { workspaceId, userId, resolvedAt: null };
    return this.db.run(workspaceId, async (tx) => {
      const rows = await tx.notice.findMany(
        newestFirst(query, query.show === 'open' ? open : { workspaceId, userId }),
      );
      const notices = rows.map((row) => ({
        ...row,
        read: row.readAt !== null,
        resolved: row.resolvedAt !== null,
        createdAt: row.createdAt.toISOString(),
      }));
      const unread = await tx.notice.count({ where: { ...open, readAt: null, kind: { not: 'approval' } } });
      return { ...toPage(query, notices), unread };
    });
  }

  async markRead({ workspaceId, userId }: Member): Promise<void> {
    const where = { workspaceId, userId, resolvedAt: null, readAt: null };
    await this.db.run(workspaceId, (tx) =>
      tx.notice.updateMany({ where, data: { readAt: this.clock.now() } }),
    );
  }

  async dismiss({ workspaceId }: Member, id: string): Promise<void> {
    const data = { resolvedAt: this.clock.now(), dueAt: null };
    await this.db.run(workspaceId, (tx) => tx.notice.updateMany({ where: { id, resolvedAt: null }, data }));
  }

  async settings({ workspaceId, userId }: Member): Promise<NoticeSettings> {
    const stored = await this.db.run(workspaceId, (tx) => tx.noticeSetting.findFirst({ where: { userId } }));
    return {
      byMail: stored?.byMail ?? true,
      mailAvailable: this.mailer.available,
      webhookOrigin: stored?.webhookOrigin ?? null,
    };
  }

  async changeSettings({ workspaceId, userId }: Member, change: NoticeSettingsChange): Promise<void> {
    await this.db.run(workspaceId, (tx) =>
      tx.noticeSetting.upsert({
        where: { workspaceId_userId: { workspaceId, userId } },
        create: { workspaceId, userId, ...change },
        update: change,
      }),
    );
  }
}

@Extends(resourceAccess)
export class NoticeAccess implements ResourceAccess {
  readonly param = 'noticeId';
  readonly noun = 'notice';

  async relation(tx: Tx, { userId }: Member, id: string): Promise<Relation | undefined> {
    return (await tx.notice.count({ where: { id, userId } })) ? 'owner' : undefined;
  }
}
