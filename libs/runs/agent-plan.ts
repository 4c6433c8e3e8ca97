import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Bot, Tx } from '#db';
import { notFound } from '#errors';
import { ROOST_TOOLS } from '#helper';
import { type AgentSettings, DEFAULT_TOOLSETS, MIN_CONTEXT_LENGTH } from '#hermes';
import type { BotRef, HeldBot } from '#leases';
import { extensionPoint, Extensions } from '#platform';

/** What a bot's Hermes is started with. When it changes, the next message gets a fresh process. */
export interface AgentPlan {
  settings: AgentSettings;
  /** Whatever else Hermes reads only at its start, such as a digest of a connection's tools. */
  restartOn: string[];
  /** The same, but not worth ending a background process for. */
  refreshOn?: string;
  /** The model is the scripted demo, so every reply is labelled. */
  demo: boolean;
}

/** Fills in one feature's share of the plan. It is asked again whenever the bot's revision rises. */
export interface AgentPlanner {
  plan(tx: Tx, bot: Bot, plan: AgentPlan): Promise<void>;
}

export const agentPlanners = extensionPoint<AgentPlanner>();

export type SettledPlan = AgentPlan & {
  digest: string;
  /** Without `refreshOn`. */
  firmDigest: string;
};

const ROOST_TOOL_TIMEOUT_SECONDS = 300;

@Injectable()
export class AgentPlans {
  constructor(private readonly extensions: Extensions) {}

  of(bot: HeldBot): Promise<SettledPlan> {
    return bot.cached(this.load);
  }

  private readonly load = async (tx: Tx, { botId }: BotRef): Promise<SettledPlan> => {
    const bot = await tx.bot.findUnique({ where: { id: botId } });
    if (!bot || bot.deletedAt) throw notFound('bot');
    const plan: AgentPlan = {
      settings: {
        persona: bot.persona,
        timeZone: bot.timeZone,
        model: { name: 'included', contextLength: MIN_CONTEXT_LENGTH },
        toolsets: DEFAULT_TOOLSETS,
        mcpServers: [{ name: ROOST_TOOLS, timeoutSeconds: ROOST_TOOL_TIMEOUT_SECONDS }],
      },
      restartOn: [],
      demo: false,
    };
    for (const planner of this.extensions.of(agentPlanners)) await planner.plan(tx, bot, plan);
    const firmDigest = hash('sha256', JSON.stringify({ ...plan, refreshOn: undefined }));
    return { ...plan, firmDigest, digest: `${firmDigest} ${plan.refreshOn}` };
  };
}
