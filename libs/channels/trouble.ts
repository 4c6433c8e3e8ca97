import { Injectable } from '@nestjs/common';
import { type Platform, PLATFORM_TITLES } from '#contracts/channels';
import type { ErrorBody } from '#contracts/common';
import type { ChatAccount, Tx } from '#db';
import { Notices } from '#notices';

/** The kind of the notices that say that a chat platform does not work. They are not sent to one. */
export const CHANNEL_NOTICE = 'channel';

const WORDS = { blocked: 'cannot listen on', undelivered: 'has a message that was not confirmed by' };
type Kind = keyof typeof WORDS;

const keyOf = (accountId: string, kind: Kind): string => `channel:${accountId}:${kind}`;

/** Tells a bot's owner, in the workspace and by mail, when a chat platform lets them down. */
@Injectable()
export class Trouble {
  constructor(private readonly notices: Notices) {}

  async report(tx: Tx, account: ChatAccount, kind: Kind, problem: ErrorBody): Promise<void> {
    const { workspaceId, botId } = account;
    const bot = await tx.bot.findUniqueOrThrow({ where: { id: botId } });
    await this.notices.raise(tx, {
      workspaceId,
      botId,
      userId: bot.ownerId,
      kind: CHANNEL_NOTICE,
      dedupeKey: keyOf(account.id, kind),
      title: `${bot.name} ${WORDS[kind]} ${PLATFORM_TITLES[account.platform as Platform]}`,
      body: `${problem.message} ${problem.fix}`,
      link: `/bots/${botId}/channels`,
    });
  }

  over(tx: Tx, { id, workspaceId }: Pick<ChatAccount, 'id' | 'workspaceId'>, kind: Kind): Promise<void> {
    return this.notices.resolve(tx, { workspaceId, dedupeKey: keyOf(id, kind) });
  }
}
