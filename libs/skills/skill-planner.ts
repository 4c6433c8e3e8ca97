import type { Bot, Tx } from '#db';
import { switchOffSkills } from '#hermes';
import { Extends } from '#platform';
import { type AgentPlan, type AgentPlanner, agentPlanners } from '#runs';

@Extends(agentPlanners)
export class SkillPlanner implements AgentPlanner {
  async plan(tx: Tx, bot: Bot, { settings }: AgentPlan): Promise<void> {
    const off = await tx.skillRecord.findMany({
      where: { botId: bot.id, enabled: false },
      orderBy: { name: 'asc' },
    });
    switchOffSkills(
      settings,
      off.map(({ name }) => name),
    );
  }
}
