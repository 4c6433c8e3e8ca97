import type { CallToolResult } from '@modelcontextprotocol/client';
import { Activity } from '#activity';
import { ApprovalDesk, requireUnpaused, stillPending, whyRefused } from '#approvals';
import { type ConnectionInfo, type ToolCall, type ToolGate, toolGates } from '#connections';
import { describeRule, type Policy, type Rule } from '#contracts/policies';
import { describeCall } from '#contracts/tool-words';
import type { ToolPolicy, Tx } from '#db';
import { textResult } from '#helper';
import type { BotRef } from '#leases';
import type { McpTool } from '#mcp-client';
import { Extends } from '#platform';
import { basisOf, standingOf } from './basis.ts';
import { heldTools } from './pins.ts';
import { matchRule } from './rules.ts';
import { ToolFacts } from './tool-facts.ts';
import { type Call, entryOf, WriteLedger } from './write-ledger.ts';

interface GrantPolicies {
  grantId: string;
  byTool: Map<string, ToolPolicy>;
  remembered: Set<string>;
}

interface Verdict {
  policy: Policy;
  reason: string;
}

type Next = () => Promise<CallToolResult>;

const ALLOWED: Verdict = { policy: 'allow', reason: '' };
const IN_DOUBT =
  'The same call was sent before, and its outcome is unknown. It may already have taken effect.';

/** By connection. */
async function loadPolicies(tx: Tx, { botId }: BotRef): Promise<Map<string, GrantPolicies>> {
  const grants = await tx.connectionGrant.findMany({ where: { botId } });
  const policies = await tx.toolPolicy.findMany({
    where: { connectionId: { in: grants.map((grant) => grant.connectionId) } },
  });
  const choices = await tx.rememberedChoice.findMany({ where: { botId } });
  return new Map(
    grants.map(({ id: grantId, connectionId }) => [
      connectionId,
      {
        grantId,
        byTool: new Map(
          policies.filter((row) => row.connectionId === connectionId).map((row) => [row.tool, row]),
        ),
        remembered: new Set(choices.filter((choice) => choice.grantId === grantId).map(({ tool }) => tool)),
      },
    ]),
  );
}

/** Allows, asks or blocks each call of a connection's tool. An allowed read touches no database. */
@Extends(toolGates)
export class PolicyGate implements ToolGate {
  constructor(
    private readonly facts: ToolFacts,
    private readonly desk: ApprovalDesk,
    private readonly ledger: WriteLedger,
    private readonly activity: Activity,
  ) {}

  async hides(tx: Tx, _: string, connection: ConnectionInfo, tools: readonly McpTool[]): Promise<string[]> {
    const blocked = await tx.toolPolicy.findMany({ where: { connectionId: connection.id, policy: 'block' } });
    const held = await heldTools(tx, connection, tools);
    return [...blocked.map(({ tool }) => tool), ...held.map(({ name }) => name)];
  }

  async around(toolCall: ToolCall, next: Next): Promise<CallToolResult> {
    const { caller, connection, tool, input } = toolCall;
    const { bot, conversationId } = caller;
    const call: Call = { bot, connection, tool, input, conversationId, runId: caller.latestRun?.id };
    await requireUnpaused(bot);
    const policies = (await bot.cached(loadPolicies)).get(connection.id);
    if (!policies) return this.refuse(toolCall, call, 'The connection was taken away.');

    const { policy, reason } = await this.judge(call, policies);
    if (policy === 'block')
      return this.refuse(toolCall, call, `Blocked. ${reason} Do not try it another way.`);
    if (policy === 'ask') return this.ask(toolCall, call, policies, reason, next);
    if (tool.readOnly) return this.read(call, next);
    const write = await bot.fenced(async (tx) =>
      (await this.ledger.isInDoubt(tx, call)) ? undefined : this.ledger.open(tx, call, { approved: false }),
    );
    return write ? this.ledger.send(call, write, next) : this.ask(toolCall, call, policies, IN_DOUBT, next);
  }

  private async judge(
    { connection, tool, input }: Call,
    { byTool, remembered }: GrantPolicies,
  ): Promise<Verdict> {
    const own = byTool.get(tool.name);
    const rule = own && matchRule(own.rules as Rule[], input);
    if (rule) return { policy: rule.policy, reason: `A rule says: ${describeRule(rule)}.` };
    const policy = (own?.policy as Policy | null | undefined) ?? this.facts.defaultFor(connection, tool);
    if (policy === 'allow' || (policy === 'ask' && remembered.has(tool.name))) return ALLOWED;
    const reason = own?.policy ? `Its policy is to ${policy}.` : 'It can change something.';
    if (policy === 'block' || !own?.knownRecipients) return { policy, reason };

    const strangers = await this.facts.strangersIn(connection, tool.name, input);
    if (!strangers) return { policy, reason: 'Roost could not tell whom it reaches.' };
    return strangers.length === 0
      ? ALLOWED
      : { policy, reason: `This account has not written to ${strangers.join(', ')} before.` };
  }

  private async read(call: Call, next: Next): Promise<CallToolResult> {
    let outcome = 'failed';
    try {
      const result = await next();
      if (!result.isError) outcome = 'succeeded';
      return result;
    } finally {
      this.activity.note(entryOf(call, outcome));
    }
  }

  private async ask(
    toolCall: ToolCall,
    call: Call,
    policies: GrantPolicies,
    why: string,
    next: Next,
  ): Promise<CallToolResult> {
    const { caller, connection, tool, input, row, signal } = toolCall;
    const { id, name, account } = connection;
    const reason = (await call.bot.fenced((tx) => this.ledger.isInDoubt(tx, call))) ? IN_DOUBT : why;
    row.update('waiting');
    const answer = await this.desk.ask(
      caller,
      {
        title: describeCall(tool.name, name),
        subject: {
          kind: 'tool',
          connection: { id, name, account },
          tool: tool.name,
          arguments: JSON.stringify(input),
          reason,
        },
        deciderId: connection.ownerId,
        basis: basisOf(connection, policies.grantId, tool, policies.byTool.get(tool.name)?.revision),
        rowId: row.id,
      },
      { signal },
    );
    if (!answer) return textResult(stillPending(caller));
    if (answer.status !== 'allowed') return this.refuse(toolCall, call, whyRefused(answer));

    const opened = await call.bot
      .fenced(async (tx) => {
        const { objection } = await standingOf(tx, answer);
        if (!objection) return this.ledger.open(tx, call, { approved: true });
        await this.desk.close(tx, answer.id, 'not_run');
        return objection;
      })
      .catch(async (error: unknown) => {
        // It is taken, so nothing else would close it while this lease lasts.
        await call.bot.fencedPatiently((tx) => this.desk.close(tx, answer.id, 'not_run'));
        throw error;
      });
    if (typeof opened === 'string') return this.refuse(toolCall, call, `The call was not made. ${opened}`);
    return this.ledger.send(call, opened, next, answer.id);
  }

  /** Not an error result: after three of those Hermes would cut the connection off. */
  private refuse({ row }: ToolCall, call: Call, why: string): CallToolResult {
    row.update('denied', why);
    this.activity.note(entryOf(call, 'denied'));
    return textResult(why);
  }
}
