import { Injectable } from '@nestjs/common';
import { Approvals } from '#approvals';
import { BotChanges } from '#bots';
import {
  botsGranted,
  type ConnectionInfo,
  type ConnectionRef,
  infoOf,
  lockConnection,
  savedTools,
} from '#connections';
import type { Policy, PolicyChange, Rule, ToolPolicy, ToolReview } from '#contracts/policies';
import { storableJson, TenantDb, type Tx } from '#db';
import { conflict, invalid, notFound } from '#errors';
import type { McpTool } from '#mcp-client';
import { Notices } from '#notices';
import { callsOf, definitionOf, heldTools, pin, reviewNotice } from './pins.ts';
import { ToolFacts } from './tool-facts.ts';

@Injectable()
export class PolicyService {
  constructor(
    private readonly db: TenantDb,
    private readonly changes: BotChanges,
    private readonly facts: ToolFacts,
    private readonly approvals: Approvals,
    private readonly notices: Notices,
  ) {}

  list({ workspaceId, id: connectionId }: ConnectionRef): Promise<ToolPolicy[]> {
    return this.db.run(workspaceId, async (tx) => {
      const { connection, tools } = await load(tx, connectionId);
      const held = new Set((await heldTools(tx, connection, tools)).map(({ name }) => name));
      const pins = byTool(await tx.toolPin.findMany({ where: { connectionId, tool: { in: [...held] } } }));
      const policies = byTool(await tx.toolPolicy.findMany({ where: { connectionId } }));
      const choices = await tx.$queryRaw<{ tool: string; id: string; name: string }[]>`
        SELECT c.tool, b.id, b.name FROM remembered_choices c
          JOIN connection_grants g ON g.id = c.grant_id JOIN bots b ON b.id = c.bot_id
        WHERE c.connection_id = ${connectionId}::uuid ORDER BY b.name`;
      return tools.map((tool) => {
        const { name, description, fingerprint } = tool;
        const own = policies.get(name);
        return {
          name,
          description,
          arguments: argumentsOf(tool),
          effect: this.facts.effectOf(connection, tool),
          policy: (own?.policy as Policy | null | undefined) ?? this.facts.defaultFor(connection, tool),
          isDefault: !own?.policy,
          rules: (own?.rules ?? []) as Rule[],
          knownRecipients: this.facts.namesRecipients(connection, name)
            ? (own?.knownRecipients ?? false)
            : null,
          rememberedFor: choices.filter((choice) => choice.tool === name),
          held: held.has(name)
            ? { fingerprint, before: pins.get(name)?.definition ?? null, after: definitionOf(tool) }
            : null,
        };
      });
    });
  }

  change(
    { workspaceId, id: connectionId }: ConnectionRef,
    { tools: names, forget, ...change }: PolicyChange,
  ): Promise<void> {
    return this.changes.commit(workspaceId, async (tx, affects) => {
      const { connection, tools } = await load(tx, connectionId, { lock: true });
      for (const name of names) this.check(connection, named(tools, name), change);
      const where = { connectionId, tool: { in: names } };
      if (Object.keys(change).length > 0) {
        await tx.toolPolicy.createMany({
          data: names.map((tool) => ({ workspaceId, connectionId, tool })),
          skipDuplicates: true,
        });
        const rules = change.rules && storableJson(change.rules);
        await tx.toolPolicy.updateMany({ where, data: { ...change, rules, revision: { increment: 1 } } });
        await this.approvals.void(tx, callsOf(connectionId, names), "The tool's policy has changed.");
      }
      if (change.policy !== undefined) await tx.rememberedChoice.deleteMany({ where });
      else if (forget) await tx.rememberedChoice.deleteMany({ where: { ...where, botId: forget } });
      affects(...(await botsGranted(tx, connectionId)));
    });
  }

  /** Accepts exactly the definitions that the owner was shown. */
  accept({ workspaceId, id }: ConnectionRef, review: ToolReview): Promise<void> {
    return this.changes.commit(workspaceId, async (tx, affects) => {
      const { connection, tools } = await load(tx, id, { lock: true });
      const accepted = review.tools.map(({ name, fingerprint }) => {
        const tool = named(tools, name);
        if (tool.fingerprint === fingerprint) return tool;
        throw conflict('tool_changed', `${name} has changed again since you looked.`, 'Review it anew.');
      });
      await pin(tx, connection, accepted);
      if ((await heldTools(tx, connection, tools)).length === 0)
        await this.notices.resolve(tx, reviewNotice(connection));
      affects(...(await botsGranted(tx, id)));
    });
  }

  private check(
    connection: ConnectionInfo,
    tool: McpTool,
    { rules = [], knownRecipients }: Partial<PolicyChange>,
  ): void {
    if (knownRecipients && !this.facts.namesRecipients(connection, tool.name)) {
      throw invalid(
        'no_recipients',
        `Roost cannot tell whom ${tool.name} reaches.`,
        'Use this rule for built-in mail and calendar tools.',
      );
    }
    // A rule about a misspelt argument would silently never apply.
    const known = argumentsOf(tool);
    for (const { argument } of rules.flatMap(({ when }) => when)) {
      if (known.length === 0 || known.includes(argument.split('.')[0] ?? '')) continue;
      throw invalid(
        'unknown_argument',
        `${tool.name} has no argument ${argument}.`,
        `It has ${known.join(', ')}.`,
      );
    }
  }
}

async function load(
  tx: Tx,
  id: string,
  { lock = false } = {},
): Promise<{ connection: ConnectionInfo; tools: McpTool[] }> {
  const row = await (lock ? lockConnection(tx, id) : tx.connection.findUnique({ where: { id } }));
  if (!row) throw notFound('connection');
  return { connection: infoOf(row), tools: (await savedTools(tx, row)).filter(({ exposed }) => exposed) };
}

function named(tools: McpTool[], name: string): McpTool {
  const tool = tools.find((each) => each.name === name);
  if (tool) return tool;
  throw invalid('unknown_tool', `This connection has no tool ${name}.`, "Use the server's own name for it.");
}

function argumentsOf({ inputSchema }: McpTool): string[] {
  return Object.keys(inputSchema.properties ?? {});
}

function byTool<Row extends { tool: string }>(rows: Row[]): Map<string, Row> {
  return new Map(rows.map((row) => [row.tool, row]));
}
