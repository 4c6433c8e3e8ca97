import { Approvals } from '#approvals';
import { type ConnectionInfo, MCP_KIND, type ToolListObserver, toolListObservers } from '#connections';
import { type Prisma, storableText, type Tx } from '#db';
import type { McpTool } from '#mcp-client';
import { Notices } from '#notices';
import { Extends } from '#platform';

export function definitionOf({ definition }: McpTool): string {
  return JSON.stringify(definition, null, 2);
}

export function reviewNotice({ workspaceId, id }: ConnectionInfo): {
  workspaceId: string;
  dedupeKey: string;
} {
  return { workspaceId, dedupeKey: `tools:${id}` };
}

/** A built-in app's tools change only with Roost itself. */
function acceptsChanges({ trusted, kind }: ConnectionInfo): boolean {
  return trusted || kind !== MCP_KIND;
}

/** Those that are new, or differ from what the owner accepted. */
export async function heldTools(
  tx: Tx,
  connection: ConnectionInfo,
  tools: readonly McpTool[],
): Promise<McpTool[]> {
  if (acceptsChanges(connection)) return [];
  const pins = await tx.toolPin.findMany({
    where: { connectionId: connection.id },
    select: { tool: true, fingerprint: true },
  });
  const pinned = new Map(pins.map(({ tool, fingerprint }) => [tool, fingerprint]));
  return tools.filter(({ name, fingerprint }) => pinned.get(name) !== fingerprint);
}

export async function pin(
  tx: Tx,
  { workspaceId, id: connectionId }: ConnectionInfo,
  tools: readonly McpTool[],
): Promise<void> {
  const data = tools.map((tool) => ({
    workspaceId,
    connectionId,
    tool: storableText(tool.name),
    fingerprint: tool.fingerprint,
    definition: definitionOf(tool),
  }));
  await tx.toolPin.deleteMany({ where: { connectionId, tool: { in: data.map(({ tool }) => tool) } } });
  await tx.toolPin.createMany({ data, skipDuplicates: true });
}

@Extends(toolListObservers)
export class ToolPinning implements ToolListObserver {
  constructor(
    private readonly notices: Notices,
    private readonly approvals: Approvals,
  ) {}

  async stored(
    tx: Tx,
    connection: ConnectionInfo,
    tools: readonly McpTool[],
    isFirst: boolean,
  ): Promise<void> {
    const connectionId = connection.id;
    if (isFirst) await forgetEarlierServer(tx, connectionId);
    if (isFirst || acceptsChanges(connection)) await pin(tx, connection, tools);
    const held = await heldTools(
      tx,
      connection,
      tools.filter(({ exposed }) => exposed),
    );
    if (held.length === 0) return this.notices.resolve(tx, reviewNotice(connection));

    await this.approvals.void(
      tx,
      callsOf(
        connectionId,
        held.map(({ name }) => storableText(name)),
      ),
      'The tool has changed.',
    );
    await this.notices.raise(tx, {
      ...reviewNotice(connection),
      userId: connection.ownerId,
      kind: 'tool_review',
      title: `${connection.name} has new or changed tools`,
      body: 'Your bots cannot use them until you have reviewed them. Its other tools keep working.',
      link: `/connections/${connectionId}`,
    });
  }
}

/** Approvals for calls of these tools. */
export function callsOf(connectionId: string, tools: string[]): Prisma.ApprovalWhereInput {
  return { connectionId, OR: tools.map((tool) => ({ subject: { path: ['tool'], equals: tool } })) };
}

/** What was allowed at one address says nothing of the next. Restrictions stay. */
async function forgetEarlierServer(tx: Tx, connectionId: string): Promise<void> {
  await tx.toolPin.deleteMany({ where: { connectionId } });
  await tx.rememberedChoice.deleteMany({ where: { connectionId } });
  await tx.$executeRaw`
    UPDATE tool_policies SET policy = nullif(policy, 'allow'), revision = revision + 1,
      rules = jsonb_path_query_array(rules, '$[*] ? (@.policy != "allow")')
    WHERE connection_id = ${connectionId}::uuid`;
}
