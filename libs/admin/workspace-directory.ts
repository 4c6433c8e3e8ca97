import { Injectable } from '@nestjs/common';
import { BotChanges } from '#bots';
import type { AdminSearch, AdminWorkspace } from '#contracts/admin';
import { type Page, Prisma, SystemDb, toPage } from '#db';
import { notFound } from '#errors';
import { Clock, Log } from '#platform';

/** Every workspace, as an operator sees it: counts and sums, and nothing of what is in it. */
@Injectable()
export class WorkspaceDirectory {
  constructor(
    private readonly db: SystemDb,
    private readonly changes: BotChanges,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async list({ search = '', ...page }: AdminSearch): Promise<Page<AdminWorkspace>> {
    const after = page.cursor ? Prisma.sql`id < ${page.cursor}::uuid` : Prisma.sql`true`;
    const matches = Prisma.sql`(id::text = ${search} OR strpos(lower(name), lower(${search})) > 0)`;
    return toPage(page, await this.find(Prisma.sql`${after} AND ${matches}`, page.limit + 1));
  }

  async show(id: string): Promise<AdminWorkspace> {
    const [workspace] = await this.find(Prisma.sql`id = ${id}::uuid`, 1);
    if (!workspace) throw notFound('workspace');
    return workspace;
  }

  /** Raising every bot's revision makes its worker look, and so find it barred, before this resolves. */
  async setSuspended(operatorId: string, id: string, suspended: boolean): Promise<AdminWorkspace> {
    await this.changes.commit(id, async (tx, affects) => {
      await tx.workspace.updateMany({
        where: { id },
        data: { suspendedAt: suspended ? this.clock.now() : null },
      });
      for (const bot of await tx.bot.findMany({ where: { workspaceId: id }, select: { id: true } }))
        affects(bot.id);
    });
    const workspace = await this.show(id);
    this.log.info('an operator changed a workspace', { operatorId, workspaceId: id, suspended });
    return workspace;
  }

  private async find(condition: Prisma.Sql, limit: number): Promise<AdminWorkspace[]> {
    const rows = await this.db.across(
      'admin area',
      (tx) => tx.$queryRaw<(Omit<AdminWorkspace, 'createdAt'> & { createdAt: Date })[]>`
        SELECT w.id, w.name, w.suspended_at IS NOT NULL AS suspended, w.created_at AS "createdAt",
          (SELECT count(*) FROM memberships WHERE workspace_id = w.id)::integer AS members,
          (SELECT count(*) FROM bots WHERE workspace_id = w.id AND deleted_at IS NULL)::integer AS bots,
          (SELECT json_build_object(
              'dollars', coalesce(sum(micros) FILTER (WHERE level = 'workspace'), 0) / 1e6,
              'includedDollars', coalesce(sum(micros) FILTER (WHERE level = 'included'), 0) / 1e6,
              'tokens', coalesce(sum(tokens) FILTER (WHERE level = 'workspace'), 0))
            FROM usage_totals WHERE workspace_id = w.id AND level IN ('workspace', 'included')
              AND day >= date_trunc('month', now())::date) AS month
        FROM (SELECT * FROM workspaces WHERE deleted_at IS NULL AND ${condition} ORDER BY id DESC LIMIT ${limit}) w ORDER BY w.id DESC`,
    );
    return rows.map((row) => ({ ...row, createdAt: row.createdAt.toISOString() }));
  }
}
