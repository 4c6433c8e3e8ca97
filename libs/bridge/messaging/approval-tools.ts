import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Approvals } from '#approvals';
import { Id } from '#contracts/common';
import { type Approval, TenantDb, type Tx } from '#db';
import { forbidden, invalid, notFound } from '#errors';
import { Clock } from '#platform';
import { describeClient, type Seat } from '../clients/seats.ts';
import { type BridgeTool, defineTool } from '../server/bridge-tool.ts';
import { readableAmong } from './readable.ts';

const DECISIONS = ['allow-once', 'allow-always', 'deny'];

export function describeApproval(approval: Approval, sessionKey: string | null): object {
  return {
    id: approval.id,
    approval_id: approval.id,
    session_key: sessionKey,
    kind: approval.kind,
    title: approval.title,
    details: approval.subject,
    status: approval.status,
    created_at: approval.createdAt.toISOString(),
    expires_at: approval.expiresAt.toISOString(),
  };
}

@Injectable()
export class ApprovalTools {
  readonly tools: BridgeTool[] = [
    defineTool({
      name: 'permissions_list_open',
      description: "List the bot's requests that wait for its owner, oldest first.",
      scopes: ['approvals'],
      input: {},
      run: (_, { seat }) => this.listOpen(seat),
    }),
    defineTool({
      name: 'permissions_respond',
      description:
        "Allow or deny a request in the owner's name. What you allow really runs. You cannot answer your own requests.",
      scopes: ['approvals'],
      writes: true,
      input: {
        id: z.string().describe('From permissions_list_open.'),
        decision: z
          .string()
          .describe("allow-once, deny, or allow-always, which also allows a connection's tool from now on."),
      },
      run: ({ id, decision }, { seat }) => this.respond(seat, id, decision),
    }),
  ];

  constructor(
    private readonly db: TenantDb,
    private readonly approvals: Approvals,
    private readonly clock: Clock,
  ) {}

  private listOpen(seat: Seat): Promise<object> {
    return this.db.run(seat.workspaceId, async (tx) => {
      const rows = await tx.approval.findMany({
        where: {
          botId: seat.botId,
          deciderId: seat.userId,
          status: 'pending',
          expiresAt: { gt: this.clock.now() },
        },
        orderBy: { id: 'asc' },
      });
      const readable = await readableAmong(
        tx,
        seat,
        rows.map((row) => row.conversationId),
      );
      const approvals = rows.map((row) =>
        describeApproval(row, readable.has(row.conversationId) ? row.conversationId : null),
      );
      return { count: approvals.length, approvals };
    });
  }

  private async respond(seat: Seat, id: string, decision: string): Promise<object> {
    const { workspaceId, userId, clientId } = seat;
    if (!DECISIONS.includes(decision))
      throw invalid('invalid_decision', 'That is not a decision.', `Use one of ${DECISIONS.join(', ')}.`);
    await this.db.run(workspaceId, (tx) => requireAnswerable(tx, seat, id));
    const { remember } = await this.approvals.decide(
      id,
      { verdict: decision === 'deny' ? 'deny' : 'allow', remember: decision === 'allow-always' },
      { workspaceId, userId, clientId, from: describeClient(seat) },
    );
    return { resolved: true, approval_id: id, decision, remembered: remember };
  }
}

/** Through `cronjob`, a client with tools or tasks can word a schedule, whose requests are then its own in all but name. */
async function requireAnswerable(tx: Tx, { botId, access }: Seat, id: string): Promise<void> {
  const approval = Id.safeParse(id).success && (await tx.approval.findFirst({ where: { id, botId } }));
  if (!approval) throw notFound('approval');
  const { firstRunId } = approval;
  const canSchedule = access.scopes.includes('tools') || access.scopes.includes('tasks');
  if (canSchedule && firstRunId && (await tx.run.count({ where: { id: firstRunId, origin: 'schedule' } }))) {
    throw forbidden(
      'own_request',
      "A client that can make schedules cannot answer a schedule's request.",
      "Answer it in Roost's inbox.",
    );
  }
}
