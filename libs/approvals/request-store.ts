import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Activity } from '#activity';
import { type ApprovalSubject, MAX_OPEN_APPROVALS } from '#contracts/approvals';
import { type Approval, storableJson, storableText, type Tx } from '#db';
import { RoostError, tooLarge } from '#errors';
import type { Caller } from '#helper';
import { Notices } from '#notices';
import { Clock, Extensions, Settings } from '#platform';
import { entryFor } from './approvals.ts';
import { firstRunOf } from './first-run.ts';
import { approvalObservers } from './hooks.ts';

export interface ApprovalRequest {
  subject: ApprovalSubject;
  /** Completes "The bot wants to…". It goes out in notices, so it holds no content. */
  title: string;
  /** The bot's owner, unless given. */
  deciderId?: string;
  /** For an observer's `objection`: the state of things that the request depends on. */
  basis?: string;
  lifetimeMs?: number;
  /** The transcript's row that waits for it. */
  rowId?: string | undefined;
  /** It shows in the workspace at once, and is sent elsewhere only if it is still open after this long. */
  quietSeconds?: number;
}

const Lifetime = z.object({ ROOST_APPROVAL_HOURS: z.coerce.number().positive().default(72) });
const MAX_SUBJECT_KILOBYTES = 512;
/** Someone who has just written in the workspace is probably still looking at it. */
const WATCHED_SECONDS = 45;

export function digestOf({ subject, basis }: ApprovalRequest): string {
  return createHash('sha256')
    .update(JSON.stringify([subject, basis]))
    .digest('base64url');
}

/** Stores a new request, and tells its decider. */
@Injectable()
export class RequestStore {
  private readonly lifetimeMs: number;

  constructor(
    private readonly notices: Notices,
    private readonly activity: Activity,
    private readonly extensions: Extensions,
    private readonly clock: Clock,
    settings: Settings,
  ) {
    this.lifetimeMs = settings.read(Lifetime).ROOST_APPROVAL_HOURS * 3600_000;
  }

  async create(tx: Tx, id: string, caller: Caller, request: ApprovalRequest): Promise<Approval> {
    const { workspaceId, botId } = caller.bot;
    const { subject, basis = '', lifetimeMs = this.lifetimeMs } = request;
    await refuseExcess(tx, botId, subject);
    const bot = await tx.bot.findUniqueOrThrow({ where: { id: botId } });
    const run = caller.latestRun;
    const approval = await tx.approval.create({
      data: {
        id,
        workspaceId,
        botId,
        conversationId: caller.conversationId,
        runId: run?.id,
        firstRunId: run && (await firstRunOf(tx, run)).id,
        rowId: request.rowId,
        clientId: caller.clientId,
        deciderId: request.deciderId ?? bot.ownerId,
        kind: subject.kind,
        title: storableText(`${bot.name} wants to ${request.title}`),
        subject: storableJson(subject),
        digest: digestOf(request),
        connectionId: 'connection' in subject ? subject.connection.id : null,
        basis,
        expiresAt: new Date(this.clock.now().getTime() + lifetimeMs),
      },
    });
    const watched = caller.run?.info.origin === 'chat' && run?.authorId === approval.deciderId;
    await this.notices.raise(tx, {
      workspaceId,
      botId,
      userId: approval.deciderId,
      kind: 'approval',
      ref: id,
      dedupeKey: `approval:${id}`,
      title: approval.title,
      link: `/approvals/${id}`,
      quietSeconds: watched ? WATCHED_SECONDS : request.quietSeconds,
    });
    await this.activity.record(tx, entryFor(approval));
    for (const observer of this.extensions.of(approvalObservers)) await observer.requested?.(tx, approval);
    return approval;
  }
}

async function refuseExcess(tx: Tx, botId: string, subject: ApprovalSubject): Promise<void> {
  if (JSON.stringify(subject).length > MAX_SUBJECT_KILOBYTES * 1024) {
    throw tooLarge(
      'request_too_large',
      `What needs approval can be at most ${MAX_SUBJECT_KILOBYTES} KB.`,
      'Send less at once.',
    );
  }
  if ((await tx.approval.count({ where: { botId, status: 'pending' } })) < MAX_OPEN_APPROVALS) return;
  throw new RoostError({
    kind: 'rate_limited',
    code: 'too_many_approvals',
    message: `${MAX_OPEN_APPROVALS} requests already wait for the owner.`,
    fix: 'Stop here, and ask the owner to answer them.',
  });
}
