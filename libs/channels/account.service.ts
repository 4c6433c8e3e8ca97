import { Injectable } from '@nestjs/common';
import { v7 as newId } from 'uuid';
import { ChatError, PLATFORM_NAMES, readCredentials, setupGuide } from '#chat-platforms';
import {
  type Channel,
  type ChannelChange,
  type ChannelGuide,
  type ChannelTest,
  type NewChannel,
  type Platform,
  PLATFORM_TITLES,
} from '#contracts/channels';
import type { ErrorBody } from '#contracts/common';
import { type ChatAccount, isUniqueViolation, Prisma, TenantDb, type Tx } from '#db';
import { conflict } from '#errors';
import type { Member } from '#http';
import { toChat } from './chat-directory.ts';
import { ChatOutbox, UNDELIVERED } from './outbox.ts';
import { Platforms, problemOf } from './platforms.ts';
import { Trouble } from './trouble.ts';

/** Bots' accounts on chat platforms. */
@Injectable()
export class AccountService {
  constructor(
    private readonly db: TenantDb,
    private readonly platforms: Platforms,
    private readonly outbox: ChatOutbox,
    private readonly trouble: Trouble,
  ) {}

  async guides({ workspaceId }: Member, botId: string): Promise<{ items: ChannelGuide[] }> {
    const bot = await this.db.run(workspaceId, (tx) => tx.bot.findUniqueOrThrow({ where: { id: botId } }));
    return { items: PLATFORM_NAMES.map((platform) => setupGuide(platform, bot.name)) };
  }

  list({ workspaceId }: Member, botId: string): Promise<{ items: Channel[] }> {
    return this.db.run(workspaceId, async (tx) => {
      const items: Channel[] = [];
      for (const account of await tx.chatAccount.findMany({ where: { botId }, orderBy: { id: 'asc' } }))
        items.push(await toChannel(tx, account));
      return { items };
    });
  }

  /** Only an account that passes the test is kept. */
  async add({ workspaceId }: Member, botId: string, { platform, credentials }: NewChannel): Promise<Channel> {
    const id = newId();
    const checked = await this.check({ id, workspaceId, platform }, credentials);
    const channel = await this.db
      .run(workspaceId, async (tx) => {
        if (await tx.chatAccount.count({ where: { botId, platform } })) {
          const message = `This bot is on ${PLATFORM_TITLES[platform]} already.`;
          throw conflict('channel_exists', message, 'Replace its token, or remove that account first.');
        }
        const data = { ...checked, id, workspaceId, botId, platform };
        return toChannel(tx, await tx.chatAccount.create({ data }));
      })
      .catch(explainClash);
    this.outbox.nudge(null);
    return channel;
  }

  /** Keeps the paired chats. Raising the fence ends the listener that has the old token. */
  async change({ workspaceId }: Member, id: string, { credentials }: ChannelChange): Promise<Channel> {
    const account = await this.read(workspaceId, id);
    const checked = await this.check(account, credentials);
    if (checked.identity !== account.identity) {
      throw conflict(
        'channel_other_bot',
        `That token is for ${checked.name}, which is not the bot that people paired with.`,
        'Use a token of the same bot, or remove this account and add the other.',
      );
    }
    const restart = { fence: { increment: 1 }, leasedUntil: new Date(0), status: 'connecting' };
    const channel = await this.db.run(workspaceId, async (tx) => {
      const data = { ...checked, ...restart, problem: Prisma.DbNull };
      return toChannel(tx, await tx.chatAccount.update({ where: { id }, data }));
    });
    this.outbox.nudge(null);
    return channel;
  }

  async test({ workspaceId }: Member, id: string): Promise<ChannelTest> {
    const account = await this.read(workspaceId, id);
    try {
      await (await this.platforms.openStored(account)).check();
    } catch (error) {
      if (!(error instanceof ChatError)) throw error;
      return { ok: false, problem: problemOf(error) };
    }
    // Only listening finds another program that polls the same bot.
    const problem = account.problem as ErrorBody | null;
    return problem?.code === 'chat_other_listener' ? { ok: false, problem } : { ok: true, problem: null };
  }

  async remove({ workspaceId }: Member, id: string): Promise<void> {
    await this.db.run(workspaceId, async (tx) => {
      await tx.chatAccount.deleteMany({ where: { id } });
      for (const kind of ['blocked', 'undelivered'] as const)
        await this.trouble.over(tx, { id, workspaceId }, kind);
    });
    this.outbox.nudge(null);
  }

  private read(workspaceId: string, id: string): Promise<ChatAccount> {
    return this.db.run(workspaceId, (tx) => tx.chatAccount.findUniqueOrThrow({ where: { id } }));
  }

  private async check(
    account: Pick<ChatAccount, 'id' | 'workspaceId' | 'platform'>,
    typed: NewChannel['credentials'],
  ): Promise<Pick<ChatAccount, 'identity' | 'name' | 'link' | 'sealedCredentials'>> {
    const platform = account.platform as Platform;
    const credentials = readCredentials(platform, typed);
    const { id: identity, name, link } = await (await this.platforms.open(platform, credentials)).check();
    return { identity, name, link, sealedCredentials: this.platforms.seal(account, credentials) };
  }
}

async function toChannel(tx: Tx, account: ChatAccount): Promise<Channel> {
  const { id, botId, name, link } = account;
  const chats = await tx.chat.findMany({ where: { accountId: id }, orderBy: { id: 'asc' } });
  const listening = account.leasedUntil > new Date();
  return {
    id,
    botId,
    name,
    link,
    platform: account.platform as Platform,
    status: listening ? (account.status as Channel['status']) : 'connecting',
    problem: listening ? (account.problem as ErrorBody | null) : null,
    chats: chats.map((chat) => toChat({ ...chat, account })),
    undelivered: await tx.outboxRow.count({ where: { accountId: id, ...UNDELIVERED } }),
  };
}

function explainClash(error: unknown): never {
  if (!isUniqueViolation(error)) throw error;
  throw conflict(
    'channel_in_use',
    'That token already connects another Roost bot, and only one can listen with it.',
    'Remove it there first, or make a new bot on the platform.',
  );
}
