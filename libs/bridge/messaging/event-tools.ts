import { Injectable } from '@nestjs/common';
import { loadRuns } from '#conversations';
import { TenantDb, type Tx } from '#db';
import type { Seat } from '../clients/seats.ts';
import {
  type BridgeTool,
  clampLimit,
  clampWait,
  defineTool,
  integer,
  optionalText,
  type ToolCall,
} from '../server/bridge-tool.ts';
import { waitUntil } from '../server/wait-until.ts';
import { describeApproval } from './approval-tools.ts';
import { EventAlerts } from './event-alerts.ts';
import { messageOf, type Role } from './messages.ts';
import { readableBy, requireReadable } from './readable.ts';

interface Filter {
  after_cursor: number;
  session_key: string | null;
}

interface Row {
  cursor: number;
  kind: string;
  runId: string | null;
  approvalId: string | null;
  /** Null if the client may not read its conversation. */
  sessionKey: string | null;
}

interface Batch {
  events: object[];
  next_cursor: number;
}

const filter = {
  after_cursor: integer(
    0,
    'The last cursor that you saw, also in an earlier session. 0 starts from when you first connected.',
  ),
  session_key: optionalText('Only this conversation.'),
};

@Injectable()
export class EventTools {
  readonly tools: BridgeTool[] = [
    defineTool({
      name: 'events_poll',
      description:
        'List events after a cursor: message, approval_requested and approval_resolved. Pass next_cursor next time.',
      scopes: ['messages:read', 'approvals'],
      input: { ...filter, limit: integer(20, 'From 1 to 200.') },
      run: (input, { seat }) => this.read(seat, input, clampLimit(input.limit)),
    }),
    defineTool({
      name: 'events_wait',
      description: 'Wait for the first event after a cursor.',
      scopes: ['messages:read', 'approvals'],
      input: { ...filter, timeout_ms: integer(30_000, 'At most 300000.') },
      run: (input, call) => this.wait(call, input, clampWait(input.timeout_ms)),
    }),
  ];

  constructor(
    private readonly db: TenantDb,
    private readonly alerts: EventAlerts,
  ) {}

  private async wait(
    { seat, signal }: ToolCall,
    { session_key, after_cursor }: Filter,
    timeoutMs: number,
  ): Promise<object> {
    let cursor = after_cursor;
    const { events } = await waitUntil({
      subscribe: (alert) => this.alerts.subscribe(seat.botId, alert),
      read: async () => {
        const batch = await this.read(seat, { session_key, after_cursor: cursor }, 1);
        cursor = batch.next_cursor;
        return batch;
      },
      isReady: (batch) => batch.events.length > 0,
      timeoutMs,
      signal,
    });
    return events[0] ? { event: events[0] } : { event: null, reason: 'timeout' };
  }

  private read(seat: Seat, { after_cursor, session_key }: Filter, limit: number): Promise<Batch> {
    return this.db.run(seat.workspaceId, async (tx) => {
      const only = session_key ? (await requireReadable(tx, seat, session_key)).id : null;
      // Everything up to the head has committed, so the cursor may pass over what this client cannot see.
      const head = Number((await tx.mcpFeed.findUniqueOrThrow({ where: { botId: seat.botId } })).head);
      const rows = await tx.$queryRaw<Row[]>`
        SELECT e.position::float8 AS cursor, e.kind, e.run_id AS "runId", e.approval_id AS "approvalId", c.id AS "sessionKey"
        FROM mcp_events e
        LEFT JOIN conversations c ON c.id = e.conversation_id AND ${readableBy(seat)}
        LEFT JOIN approvals a ON a.id = e.approval_id
        WHERE e.bot_id = ${seat.botId}::uuid AND e.position <= ${head}::bigint
          AND e.position > ${after_cursor > 0 ? after_cursor : seat.startCursor}::bigint
          AND (${only}::uuid IS NULL OR c.id = ${only}::uuid)
          AND CASE WHEN e.run_id IS NOT NULL THEN c.id IS NOT NULL
            ELSE ${seat.access.scopes.includes('approvals')} AND a.decider_id = ${seat.userId}::uuid END
        ORDER BY e.position LIMIT ${limit}`;
      return { events: await describe(tx, rows), next_cursor: rows[limit - 1]?.cursor ?? head };
    });
  }
}

async function describe(tx: Tx, rows: Row[]): Promise<object[]> {
  if (rows.length === 0) return [];
  const runs = await loadRuns(tx, { id: { in: rows.flatMap(({ runId }) => runId ?? []) } });
  const approvals = await tx.approval.findMany({
    where: { id: { in: rows.flatMap(({ approvalId }) => approvalId ?? []) } },
  });
  return rows.flatMap(({ cursor, kind, runId, approvalId, sessionKey }): object[] => {
    const approval = approvals.find(({ id }) => id === approvalId);
    if (approval) {
      const timestamp = (kind === 'approval_resolved' && approval.resolvedAt) || approval.createdAt;
      return [
        { cursor, type: kind, ...describeApproval(approval, sessionKey), timestamp: timestamp.toISOString() },
      ];
    }
    const run = runs.find(({ id }) => id === runId);
    if (!run) return [];
    const { id, ...message } = messageOf(run, kind as Role);
    return [{ cursor, type: 'message', session_key: sessionKey, ...message, message_id: id }];
  });
}
