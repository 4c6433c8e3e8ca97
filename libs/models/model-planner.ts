import type { Bot, Tx } from '#db';
import { Extends } from '#platform';
import { type AgentPlan, type AgentPlanner, agentPlanners } from '#runs';
import { SAMPLE_APP } from './demo/demo-model.ts';
import { ModelStore } from './model-store.ts';
import { DEMO } from './providers.ts';

@Extends(agentPlanners)
export class ModelPlanner implements AgentPlanner {
  constructor(private readonly models: ModelStore) {}

  async plan(tx: Tx, bot: Bot, plan: AgentPlan): Promise<void> {
    const { name, contextLength, vision, provider } = await this.models.resolve(
      tx,
      bot.workspaceId,
      bot.modelId,
    );
    plan.settings.model = { name, contextLength };
    plan.settings.config = { ...plan.settings.config, model: { supports_vision: vision } };
    plan.demo = provider === DEMO;
    if (plan.demo) plan.settings.mcpServers.push({ name: SAMPLE_APP, timeoutSeconds: 30 });
  }
}
