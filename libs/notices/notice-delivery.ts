import { z } from 'zod';
import { type Notice, storableText, SystemDb, TenantDb } from '#db';
import { RoostError } from '#errors';
import { Mailer } from '#mailer';
import { Clock, Extends, Extensions, Log, Settings } from '#platform';
import { type Sweep, sweeps } from '#queue';
import { type NoticeRoute, noticeRoutes } from './notices.ts';

const Retries = z.object({ ROOST_NOTICE_RETRY_SECONDS: z.coerce.number().min(0).default(30) });
const MAX_ATTEMPTS = 10;
const AT_ONCE = 32;
const KEPT_MS = 90 * 24 * 3600_000;

/** Takes due notices to every route. A claim only puts the next try off, so a crash loses none. */
@Extends(sweeps)
export class NoticeDelivery implements Sweep {
  readonly everyMs = 1000;
  readonly onlyIf = 'SELECT FROM notices WHERE due_at <= now()';
  private readonly retryMs: number;
  private sending = 0;

  constructor(
    private readonly system: SystemDb,
    private readonly db: TenantDb,
    private readonly extensions: Extensions,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {
    this.retryMs = settings.read(Retries).ROOST_NOTICE_RETRY_SECONDS * 1000;
  }

  async sweep(): Promise<void> {
    const due = await this.system.across('notice delivery', async (tx) => {
      const claimed = await tx.$queryRaw<{ id: string }[]>`
        UPDATE notices SET due_at = now() + interval '2 minutes', attempts = attempts + 1
        WHERE id = ANY (ARRAY(SELECT id FROM notices WHERE due_at <= now()
          ORDER BY due_at LIMIT ${AT_ONCE - this.sending} FOR UPDATE SKIP LOCKED))
        RETURNING id`;
      return claimed.length > 0
        ? tx.notice.findMany({ where: { id: { in: claimed.map(({ id }) => id) } } })
        : [];
    });
    for (const notice of due) {
      this.sending += 1;
      const delivery = this.deliver(notice).finally(() => (this.sending -= 1));
      this.log.background('delivering a notice', delivery, { noticeId: notice.id });
    }
  }

  private async deliver(notice: Notice): Promise<void> {
    const url = `${this.settings.publicUrl}/w/${notice.workspaceId}${notice.link}`;
    const doneRoutes = [...notice.doneRoutes];
    const failures: string[] = [];
    const routes = this.extensions.of(noticeRoutes).filter(({ name }) => !doneRoutes.includes(name));
    await Promise.all(
      routes.map(async (route) => {
        try {
          await route.deliver(notice, url);
          doneRoutes.push(route.name);
        } catch (error) {
          this.log.warn('a notice was not delivered', { noticeId: notice.id, route: route.name, error });
          failures.push(`${route.name}: ${error instanceof RoostError ? error.message : 'It failed.'}`);
        }
      }),
    );
    const again = failures.length > 0 && notice.attempts < MAX_ATTEMPTS;
    const dueAt = again
      ? new Date(this.clock.now().getTime() + this.retryMs * 2 ** (notice.attempts - 1))
      : null;
    await this.db.run(notice.workspaceId, (tx) =>
      tx.notice.updateMany({
        where: { id: notice.id, resolvedAt: null },
        data: { doneRoutes, dueAt, failure: storableText(failures.join(' ')) || null },
      }),
    );
  }
}

@Extends(sweeps)
export class NoticeRetention implements Sweep {
  readonly everyMs = 3600_000;

  constructor(
    private readonly system: SystemDb,
    private readonly clock: Clock,
  ) {}

  async sweep(): Promise<void> {
    const where = { resolvedAt: { lt: new Date(this.clock.now().getTime() - KEPT_MS) } };
    await this.system.across('notice retention', (tx) => tx.notice.deleteMany({ where }));
  }
}

@Extends(noticeRoutes)
export class MailRoute implements NoticeRoute {
  readonly name = 'mail';

  constructor(
    private readonly db: TenantDb,
    private readonly mailer: Mailer,
  ) {}

  async deliver({ workspaceId, userId, title, body }: Notice, url: string): Promise<void> {
    if (!this.mailer.available) return;
    const user = await this.db.run(workspaceId, async (tx) => {
      const declined = await tx.noticeSetting.count({ where: { userId, byMail: false } });
      return declined ? null : tx.user.findFirst({ where: { id: userId, deactivatedAt: null } });
    });
    if (!user) return;
    await this.mailer.send({ to: user.email, subject: title, text: `${body || title}\n\n${url}\n` });
  }
}
