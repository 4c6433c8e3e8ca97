import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Activity, type NewEntry } from '#activity';
import { BotChanges } from '#bots';
import type { ApprovalStatus, Decision } from '#contracts/approvals';
import { Id } from '#contracts/common';
import { type Approval, type Prisma, storableJson, storableText, type Tx } from '#db';
import { conflict, forbidden, invalid, notFound, type RoostError } from '#errors';
import { botRefSchema } from '#leases';
import { Notices } from '#notices';
import { Clock, Extensions } from '#platform';
import { defineJob, JobQueue } from '#queue';
import { checkForm } from './form.ts';
import { approvalObservers, subjectOf } from './hooks.ts';

export interface Decider {
  workspaceId: string;
  userId: string;
  /** Recorded with the decision, such as `Telegram` or `the MCP client "Editor"`. */
  from: string;
  /** The MCP client or API token that answers, if one does. */
  clientId?: string;
}

export const settleApproval = defineJob('approval.settle', botRefSchema.extend({ approvalId: z.uuid() }));

/** Takes approvals from pending to their end. */
@Injectable()
export class Approvals {
  constructor(
    private readonly changes: BotChanges,
    private readonly notices: Notices,
    private readonly activity: Activity,
    private readonly jobs: JobQueue,
    private readonly extensions: Extensions,
    private readonly clock: Clock,
  ) {}

  /** Of several who answer together, one succeeds and the rest get `already_decided`. */
  async decide(approvalId: string, decision: Decision, decider: Decider): Promise<Approval> {
    const { workspaceId } = decider;
    const approval = await this.changes.commit(workspaceId, async (tx, affects) => {
      const pending = await lockFor(tx, approvalId, decider);
      const ending = await this.endingOf(tx, pending, decision, decider);
      const [resolved = pending] = await this.resolve(tx, { id: approvalId }, ending);
      if (resolved.remember) affects(resolved.botId);
      return resolved;
    });
    this.jobs.add(settleApproval, { workspaceId, botId: approval.botId, approvalId });
    if (!approval.decidedBy) throw noLongerOpen(approval);
    return approval;
  }

  /** Makes the pending approvals that match void. */
  async void(tx: Tx, where: Prisma.ApprovalWhereInput, why: string): Promise<void> {
    await this.resolve(tx, where, { status: 'void', note: why });
  }

  /** Makes them void without telling the bot, which knows already. */
  async withdraw(tx: Tx, where: Prisma.ApprovalWhereInput, why: string): Promise<void> {
    await this.resolve(tx, where, { status: 'void', note: why, closedAt: this.clock.now() });
  }

  async expire(tx: Tx): Promise<void> {
    await this.resolve(tx, { expiresAt: { lte: this.clock.now() } }, { status: 'expired' });
  }

  private async endingOf(
    tx: Tx,
    approval: Approval,
    decision: Decision,
    { userId, from }: Decider,
  ): Promise<Ending> {
    if (approval.expiresAt <= this.clock.now()) return { status: 'expired' };
    const { name } = await tx.user.findUniqueOrThrow({ where: { id: userId } });
    const note = decision.note ? storableText(decision.note) : null;
    const decided = { note, decidedBy: name, decidedFrom: storableText(from) };
    if (decision.verdict === 'deny') return { ...decided, status: 'denied' };

    for (const observer of this.extensions.of(approvalObservers)) {
      const objection = await observer.objection?.(tx, approval);
      if (objection) return { status: 'void', note: objection };
    }
    if (approval.kind === 'question' && !note) {
      throw invalid(
        'answer_needed',
        'This is a question, so it needs an answer.',
        'Write one, or decline it.',
      );
    }
    const schema = subjectOf(approval, 'elicitation')?.schema;
    return {
      ...decided,
      status: 'allowed',
      remember: approval.kind === 'hosts' || (approval.kind === 'tool' && decision.remember === true),
      answer: schema && storableJson(checkForm(schema, decision.form ?? {})),
    };
  }

  private async resolve(tx: Tx, where: Prisma.ApprovalWhereInput, ending: Ending): Promise<Approval[]> {
    const resolved = await tx.approval.updateManyAndReturn({
      where: { ...where, status: 'pending' },
      data: { ...ending, resolvedAt: this.clock.now() },
    });
    for (const approval of resolved) {
      await this.notices.resolve(tx, {
        workspaceId: approval.workspaceId,
        dedupeKey: `approval:${approval.id}`,
      });
      await this.activity.record(tx, entryFor(approval));
      for (const observer of this.extensions.of(approvalObservers)) await observer.resolved?.(tx, approval);
    }
    return resolved;
  }
}

type Ending = Prisma.ApprovalUpdateManyMutationInput & { status: ApprovalStatus };

export function entryFor(approval: Approval): NewEntry {
  const { workspaceId, botId, conversationId, runId, title, status, decidedBy, decidedFrom } = approval;
  return {
    workspaceId,
    botId,
    conversationId,
    runId,
    userId: approval.deciderId,
    kind: 'approval',
    name: title,
    outcome: status === 'pending' ? 'requested' : status,
    actor: decidedBy ? `${decidedBy}, from ${decidedFrom}` : '',
    detail: subjectOf(approval, 'hosts')?.hosts.join(', ') ?? (status === 'void' ? approval.note : undefined),
  };
}

async function lockFor(tx: Tx, id: string, { userId, clientId }: Decider): Promise<Approval> {
  if (!Id.safeParse(id).success) throw notFound('approval');
  await tx.$executeRaw`SELECT 1 FROM approvals WHERE id = ${id}::uuid FOR NO KEY UPDATE`;
  const approval = await tx.approval.findFirst({ where: { id, deciderId: userId } });
  if (!approval) throw notFound('approval');
  if (clientId) {
    const delegated =
      approval.firstRunId &&
      (await tx.run.count({ where: { id: approval.firstRunId, originRef: clientId } }));
    if (delegated || approval.clientId === clientId) {
      throw forbidden(
        'own_request',
        'A client cannot answer its own request.',
        "Answer it in Roost's inbox.",
      );
    }
  }
  if (approval.status !== 'pending') throw noLongerOpen(approval);
  return approval;
}

function noLongerOpen({ status, decidedBy, decidedFrom, note }: Approval): RoostError {
  const askAgain = 'Ask the bot to try again if you still want it.';
  if (status === 'expired') return conflict('approval_expired', 'This request has expired.', askAgain);
  if (status === 'void') return conflict('approval_void', `This request is void. ${note}`, askAgain);
  return conflict(
    'already_decided',
    `${decidedBy} has already ${status} this, from ${decidedFrom}.`,
    'Nothing more is needed.',
  );
}
