import { Injectable } from '@nestjs/common';
import { PLATFORM_TITLES } from '#contracts/channels';
import type { ErrorBody } from '#contracts/common';
import type { Tx } from '#db';
import { Notices } from '#notices';
import { CHANNEL_NOTICE } from '../chat-notices.ts';
import type { HeldAccount } from './held-account.ts';

/** Tells a bot's owner, in the workspace and by mail, when a chat platform lets them down. */
@Injectable()
export class Trouble {
  constructor(private readonly notices: Notices) {}

  blocked(tx: Tx, account: HeldAccount, problem: ErrorBody): Promise<void> {
    return this.raise(tx, account, 'blocked', 'cannot listen on', problem);
  }

  connected(tx: Tx, { id, workspaceId }: HeldAccount): Promise<void> {
    return this.notices.resolve(tx, { workspaceId, dedupeKey: `channel:${id}:blocked` });
  }

  undelivered(tx: Tx, account: HeldAccount, problem: ErrorBody): Promise<void> {
    return this.raise(tx, account, 'undelivered', 'has a message that was not confirmed by', problem);
  }

  private async raise(
    tx: Tx,
    account: HeldAccount,
    key: string,
    what: string,
    problem: ErrorBody,
  ): Promise<void> {
    const { workspaceId, botId } = account;
    const bot = await tx.bot.findUniqueOrThrow({ where: { id: botId } });
    await this.notices.raise(tx, {
      workspaceId,
      botId,
      userId: bot.ownerId,
      kind: CHANNEL_NOTICE,
      dedupeKey: `channel:${account.id}:${key}`,
      title: `${bot.name} ${what} ${PLATFORM_TITLES[account.platform.name]}`,
      body: `${problem.message} ${problem.fix}`,
      link: `/bots/${botId}/channels`,
    });
  }
}
