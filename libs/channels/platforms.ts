import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { type ChatPlatform, type Credentials, openChatPlatform, type PlatformName } from '#chat-platforms';
import type { ErrorBody } from '#contracts/common';
import type { ChatAccount } from '#db';
import { Guard } from '#net';
import { SecretBox, type SecretContext, Settings } from '#platform';

const address = z.url({ protocol: /^https?$/ }).optional();
const Addresses = z.object({
  ROOST_TELEGRAM_API_URL: address,
  ROOST_SLACK_API_URL: address,
  ROOST_DISCORD_API_URL: address,
});

type AccountRef = Pick<ChatAccount, 'id' | 'workspaceId'>;

export const secretsOf = ({ id, workspaceId }: AccountRef): SecretContext => ({
  workspaceId,
  record: `chat-account:${id}`,
});

export const problemOf = ({ code, message, fix }: ErrorBody): ErrorBody => ({ code, message, fix });

/** Opens accounts at the operator's addresses, through the operator's proxy. */
@Injectable()
export class Platforms {
  private readonly addresses: Record<PlatformName, string | undefined>;
  /** For addresses that the operator chose, such as a Bot API server of their own. */
  private readonly anywhere: Guard;

  constructor(
    private readonly secrets: SecretBox,
    private readonly guard: Guard,
    settings: Settings,
  ) {
    const read = settings.read(Addresses);
    this.addresses = {
      telegram: read.ROOST_TELEGRAM_API_URL,
      slack: read.ROOST_SLACK_API_URL,
      discord: read.ROOST_DISCORD_API_URL,
    };
    this.anywhere = guard.with({ allowPrivate: true });
  }

  open(platform: PlatformName, credentials: Credentials): Promise<ChatPlatform> {
    const apiBase = this.addresses[platform];
    return openChatPlatform(platform, credentials, {
      apiBase,
      network: apiBase ? this.anywhere : this.guard,
    });
  }

  async openStored(account: ChatAccount): Promise<ChatPlatform> {
    const credentials = this.secrets.open(account.sealedCredentials, secretsOf(account));
    return this.open(account.platform as PlatformName, JSON.parse(credentials) as Credentials);
  }

  seal(account: AccountRef, credentials: Credentials): string {
    return this.secrets.seal(JSON.stringify(credentials), secretsOf(account));
  }
}
