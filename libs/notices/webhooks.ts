import { createHmac, randomBytes, randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { type Notice, TenantDb } from '#db';
import { conflict, unavailable } from '#errors';
import { describeNetworkError, Guard } from '#net';
import { Clock, Extends, SecretBox, type SecretContext, Settings } from '#platform';
import { type NoticeRoute, noticeRoutes } from './notices.ts';

type Recipient = Pick<Notice, 'workspaceId' | 'userId'>;

interface Webhook {
  version: 1;
  url: string;
  /** In base64. */
  key: string;
}

const TIMEOUT_MS = 15_000;

/** A member's own webhook, signed as the Standard Webhooks specification says. */
@Injectable()
export class Webhooks {
  private readonly guard: Guard;

  constructor(
    private readonly db: TenantDb,
    private readonly secrets: SecretBox,
    private readonly clock: Clock,
    guard: Guard,
    settings: Settings,
  ) {
    this.guard = guard.with({ privateHosts: settings.privateHosts });
  }

  /** Returns the signing secret. */
  async set(recipient: Recipient, address: string): Promise<string> {
    const url = this.guard.checkUrl(address);
    const webhook: Webhook = { version: 1, url: url.href, key: randomBytes(32).toString('base64') };
    await this.store(recipient, url.origin, this.secrets.seal(JSON.stringify(webhook), contextOf(recipient)));
    return `whsec_${webhook.key}`;
  }

  remove(recipient: Recipient): Promise<void> {
    return this.store(recipient, null, null);
  }

  async test(recipient: Recipient): Promise<void> {
    if (await this.send(recipient, randomUUID(), 'notice.test', { title: 'A test from Roost' })) return;
    throw conflict('no_webhook', 'You have no webhook.', 'Add its address first.');
  }

  /** False if they have no webhook. */
  async send(recipient: Recipient, id: string, type: string, data: object): Promise<boolean> {
    const { workspaceId, userId } = recipient;
    const stored = await this.db.run(workspaceId, (tx) => tx.noticeSetting.findFirst({ where: { userId } }));
    if (!stored?.sealedWebhook) return false;
    const { url, key } = JSON.parse(this.secrets.open(stored.sealedWebhook, contextOf(recipient))) as Webhook;
    const { origin } = new URL(url);
    const now = this.clock.now();
    const seconds = String(Math.floor(now.getTime() / 1000));
    const body = JSON.stringify({ type, timestamp: now.toISOString(), data });
    const signature = createHmac('sha256', Buffer.from(key, 'base64')).update(`${id}.${seconds}.${body}`);
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': seconds,
      'webhook-signature': `v1,${signature.digest('base64')}`,
    };
    const response = await this.guard
      .fetch(url, {
        method: 'POST',
        headers,
        body,
        redirect: 'manual',
        signal: AbortSignal.timeout(TIMEOUT_MS),
      })
      .catch((error: unknown) => {
        throw describeNetworkError(error, origin);
      });
    await response.body?.cancel();
    if (response.ok) return true;
    throw unavailable(
      'webhook_refused',
      `${origin} answered ${response.status}.`,
      'It must answer with a 2xx status.',
    );
  }

  private async store(
    { workspaceId, userId }: Recipient,
    webhookOrigin: string | null,
    sealedWebhook: string | null,
  ): Promise<void> {
    await this.db.run(workspaceId, (tx) =>
      tx.noticeSetting.upsert({
        where: { workspaceId_userId: { workspaceId, userId } },
        create: { workspaceId, userId, webhookOrigin, sealedWebhook },
        update: { webhookOrigin, sealedWebhook },
      }),
    );
  }
}

function contextOf({ workspaceId, userId }: Recipient): SecretContext {
  return { workspaceId, record: `webhook:${userId}` };
}

@Extends(noticeRoutes)
export class WebhookRoute implements NoticeRoute {
  readonly name = 'webhook';

  constructor(private readonly webhooks: Webhooks) {}

  async deliver(notice: Notice, url: string): Promise<void> {
    const { id, workspaceId, botId, kind, ref, title, body } = notice;
    await this.webhooks.send(notice, id, 'notice.raised', {
      id,
      workspaceId,
      botId,
      kind,
      ref,
      title,
      body,
      url,
    });
  }
}
