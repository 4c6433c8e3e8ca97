import { Injectable } from '@nestjs/common';
import { templateWithId } from '#contracts/bot-templates';
import type { Bot, BotChange, NewBot } from '#contracts/bots';
import { isUniqueViolation, type Page, type PageRequest, Prisma, TenantDb, toPage, type Tx } from '#db';
import { conflict, notFound } from '#errors';
import type { Member } from '#http';
import { BotLink } from '#leases';
import { extensionPoint, Extensions, Log } from '#platform';
import { Quotas } from '#quotas';
import { sleepBot } from './bot-calls.ts';
import { BotChanges } from './bot-changes.ts';
import { requestErasure } from './bot-erasure.ts';

/** Throws to refuse a new bot (`botId` is then absent) or a change to one. */
export interface BotCheck {
  check(tx: Tx, member: Member, change: BotChange, botId?: string): Promise<void>;
}

export const botChecks = extensionPoint<BotCheck>();

@Injectable()
export class BotService {
  constructor(
    private readonly db: TenantDb,
    private readonly changes: BotChanges,
    private readonly link: BotLink,
    private readonly extensions: Extensions,
    private readonly log: Log,
    private readonly quotas: Quotas,
  ) {}

  async list(member: Member, page: PageRequest): Promise<Page<Bot>> {
    const after = page.cursor ? Prisma.sql`b.id < ${page.cursor}::uuid` : Prisma.sql`true`;
    return toPage(
      page,
      await this.db.run(member.workspaceId, (tx) => visibleBots(tx, member, after, page.limit + 1)),
    );
  }

  show(member: Member, botId: string): Promise<Bot> {
    return this.db.run(member.workspaceId, (tx) => visibleBot(tx, member, botId));
  }

  create(member: Member, { template, ...given }: NewBot): Promise<Bot> {
    const bot = { ...given, persona: given.persona ?? templateWithId(template).persona };
    const { workspaceId, userId: ownerId } = member;
    return this.db
      .run(workspaceId, async (tx) => {
        for (const rule of this.extensions.of(botChecks)) await rule.check(tx, member, bot);
        await this.quotas.requireRoom(tx, workspaceId, 'bots');
        const { id } = await tx.bot.create({ data: { ...bot, workspaceId, ownerId }, select: { id: true } });
        return visibleBot(tx, member, id);
      })
      .catch(explainNameClash);
  }

  change(member: Member, botId: string, change: BotChange): Promise<Bot> {
    return this.changes
      .commit(member.workspaceId, async (tx, affects) => {
        for (const rule of this.extensions.of(botChecks)) await rule.check(tx, member, change, botId);
        await tx.bot.update({ where: { id: botId }, data: change });
        affects(botId);
        return visibleBot(tx, member, botId);
      })
      .catch(explainNameClash);
  }

  async sleep({ workspaceId }: Member, botId: string): Promise<void> {
    await this.link.callIfHeld({ workspaceId, botId }, sleepBot, null);
  }

  async delete({ workspaceId }: Member, botId: string): Promise<void> {
    const erase = await this.db.run(workspaceId, (tx) => this.markDeleted(tx, { id: botId }));
    await erase();
  }

  /** Hides bots at once. Call the result after the commit; if no worker can erase them then, a sweep will. */
  async markDeleted(tx: Tx, where: Prisma.BotWhereInput): Promise<() => Promise<void>> {
    const bots = await tx.bot.updateManyAndReturn({
      where: { ...where, deletedAt: null },
      data: { deletedAt: new Date(), revision: { increment: 1 } },
      select: { id: true, workspaceId: true },
    });
    return () => requestErasure(bots, this.link, this.log);
  }
}

async function visibleBot(tx: Tx, member: Member, botId: string): Promise<Bot> {
  const [bot] = await visibleBots(tx, member, Prisma.sql`b.id = ${botId}::uuid`, 1);
  if (!bot) throw notFound('bot');
  return bot;
}

async function visibleBots(tx: Tx, member: Member, condition: Prisma.Sql, limit: number): Promise<Bot[]> {
  const rows = await tx.$queryRaw<(Omit<Bot, 'createdAt'> & { createdAt: Date })[]>`
    SELECT b.id, b.name, b.persona, b.model_id AS "modelId", b.time_zone AS "timeZone", b.created_at AS "createdAt",
      (SELECT json_build_object('id', id, 'name', name) FROM users WHERE id = b.owner_id) AS owner,
      b.owner_id = ${member.userId}::uuid AS mine,
      coalesce((SELECT expires_at > now() FROM bot_leases WHERE bot_id = b.id), false) AS awake
    FROM bots b
    WHERE b.workspace_id = ${member.workspaceId}::uuid AND b.deleted_at IS NULL AND ${condition}
      AND (b.owner_id = ${member.userId}::uuid
        OR EXISTS (SELECT FROM bot_shares WHERE bot_id = b.id AND user_id = ${member.userId}::uuid))
    ORDER BY b.id DESC LIMIT ${limit}`;
  return rows.map((row) => ({ ...row, createdAt: row.createdAt.toISOString() }));
}

function explainNameClash(error: unknown): never {
  if (!isUniqueViolation(error)) throw error;
  throw conflict('name_taken', 'You already have a bot with that name.', 'Choose another name.');
}
