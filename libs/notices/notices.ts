import { Injectable } from '@nestjs/common';
import { type Notice, storableText, type Tx } from '#db';
import { Clock, extensionPoint } from '#platform';

export interface NewNotice {
  workspaceId: string;
  /** Who must act. Nothing is raised for someone who has left the workspace. */
  userId: string;
  /** Such as `approval`, `sign_in`, `schedule` or `budget`. */
  kind: string;
  /** While a notice with this key is open for that person, raising it again does nothing. */
  dedupeKey: string;
  /** Title and body leave Roost by mail and webhook, so keep content and secrets out of them. */
  title: string;
  body?: string;
  /** A path below `/w/WORKSPACE`, such as `/approvals`. */
  link: string;
  /** The notice goes when this bot is deleted. */
  botId?: string;
  /** For routes that know the kind, such as an approval's id. */
  ref?: string;
  /** It shows in the workspace at once, and is sent only if it is still open after this long. */
  quietSeconds?: number;
}

/** A way to reach someone outside the workspace. Provide it in the worker. */
export interface NoticeRoute {
  /** Stored with the notices that it has dealt with. */
  readonly name: string;
  /** Returns at once if the person does not use this route. After a throw or a crash it is called again. */
  deliver(notice: Notice, url: string): Promise<void>;
}

export const noticeRoutes = extensionPoint<NoticeRoute>();

const MAX_TITLE_LENGTH = 200;
const MAX_BODY_LENGTH = 2000;

/** Tells people what needs them. Delivery follows from the commit: there is nothing to call afterwards. */
@Injectable()
export class Notices {
  constructor(private readonly clock: Clock) {}

  async raise(tx: Tx, { quietSeconds = 0, title, body = '', ...notice }: NewNotice): Promise<void> {
    const { workspaceId, userId } = notice;
    if (!(await tx.membership.count({ where: { workspaceId, userId } }))) return;
    await tx.notice.createMany({
      data: {
        ...notice,
        title: storableText(title.slice(0, MAX_TITLE_LENGTH).replace(/[\p{Cc}\s]+/gu, ' ')),
        body: storableText(body.slice(0, MAX_BODY_LENGTH)),
        dueAt: new Date(this.clock.now().getTime() + quietSeconds * 1000),
      },
      skipDuplicates: true,
    });
  }

  /** It no longer needs anyone. What has not been delivered yet never is. */
  async resolve(tx: Tx, which: { workspaceId: string; dedupeKey: string }): Promise<void> {
    await tx.notice.updateMany({
      where: { workspaceId: which.workspaceId, dedupeKey: which.dedupeKey, resolvedAt: null },
      data: { resolvedAt: this.clock.now(), dueAt: null },
    });
  }
}
