import { type ApprovalObserver, approvalObservers, Approvals, subjectOf } from '#approvals';
import { type ConnectionInfo, infoOf, savedTools } from '#connections';
import { type Approval, SystemDb, TenantDb, type Tx } from '#db';
import type { McpTool } from '#mcp-client';
import { Extends } from '#platform';
import { type Sweep, sweeps } from '#queue';

const CONNECTION_CHANGED = 'The connection was changed or taken away.';

/** All that an approval of a call depends on. */
export function basisOf(
  connection: ConnectionInfo,
  grantId: string,
  tool: McpTool,
  policyRevision = 0,
): string {
  return [connection.revision, grantId, tool.fingerprint, policyRevision].join(' ');
}

type Standing =
  | { objection: string }
  | { objection?: undefined; connection: ConnectionInfo; tool: McpTool; grantId: string };

/** What an approval of a call refers to, or what has changed since it was asked for. */
export async function standingOf(tx: Tx, approval: Approval): Promise<Standing> {
  const connectionId = approval.connectionId ?? undefined;
  const name = subjectOf(approval, 'tool')?.tool ?? '';
  const grant = await tx.connectionGrant.findFirst({
    where: { connectionId, botId: approval.botId, enabled: true },
    include: { connection: true },
  });
  if (!grant || !approval.basis.startsWith(`${grant.connection.revision} ${grant.id} `))
    return { objection: CONNECTION_CHANGED };
  const tool = (await savedTools(tx, grant.connection)).find((each) => each.name === name);
  if (!tool || !approval.basis.includes(tool.fingerprint)) return { objection: 'The tool has changed.' };
  const connection = infoOf(grant.connection);
  const policy = await tx.toolPolicy.findFirst({ where: { connectionId, tool: name } });
  const isSame = approval.basis === basisOf(connection, grant.id, tool, policy?.revision);
  return isSame ? { connection, tool, grantId: grant.id } : { objection: "The tool's policy has changed." };
}

@Extends(approvalObservers)
export class ToolDecisions implements ApprovalObserver {
  async objection(tx: Tx, approval: Approval): Promise<string | undefined> {
    return approval.kind === 'tool' ? (await standingOf(tx, approval)).objection : undefined;
  }

  async resolved(tx: Tx, approval: Approval): Promise<void> {
    if (approval.kind !== 'tool' || !approval.remember) return;
    const standing = await standingOf(tx, approval);
    if (standing.objection !== undefined) return;
    const key = { connectionId: standing.connection.id, botId: approval.botId, tool: standing.tool.name };
    const { grantId } = standing;
    await tx.rememberedChoice.upsert({
      where: { connectionId_botId_tool: key },
      create: { ...key, workspaceId: approval.workspaceId, grantId },
      update: { grantId },
    });
  }
}

/** Tidies inboxes. A yes to one of these is refused whether or not this has run. */
@Extends(sweeps)
export class OutdatedCallSweep implements Sweep {
  readonly everyMs = 10_000;
  readonly onlyIf = "SELECT FROM approvals WHERE status = 'pending'";

  constructor(
    private readonly system: SystemDb,
    private readonly db: TenantDb,
    private readonly approvals: Approvals,
  ) {}

  async sweep(): Promise<void> {
    const outdated = await this.system.across(
      'outdated approvals',
      (tx) => tx.$queryRaw<{ id: string; workspaceId: string }[]>`
        SELECT id, workspace_id AS "workspaceId" FROM approvals a
        WHERE status = 'pending' AND kind = 'tool' AND NOT EXISTS (
          SELECT FROM connection_grants g JOIN connections c ON c.id = g.connection_id
          WHERE g.connection_id = a.connection_id AND g.bot_id = a.bot_id AND starts_with(a.basis, c.revision || ' ' || g.id))
        LIMIT 200`,
    );
    for (const { id, workspaceId } of outdated) {
      await this.db.run(workspaceId, (tx) => this.approvals.void(tx, { id }, CONNECTION_CHANGED));
    }
  }
}
