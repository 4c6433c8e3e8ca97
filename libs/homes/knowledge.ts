import type { Bot, Tx } from '#db';
import { Extends } from '#platform';
import { type AgentPlan, type AgentPlanner, agentPlanners } from '#runs';

@Extends(agentPlanners)
export class KnowledgePlanner implements AgentPlanner {
  async plan(tx: Tx, bot: Bot, plan: AgentPlan): Promise<void> {
    const home = await tx.botHome.findUnique({ where: { botId: bot.id }, select: { knowledge: true } });
    plan.restartOn.push(home?.knowledge ?? '');
  }
}
