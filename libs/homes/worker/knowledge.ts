import { Injectable } from '@nestjs/common';
import { BotChanges } from '#bots';
import type { Bot, Tx } from '#db';
import { Extends } from '#platform';
import { type AgentPlan, type AgentPlanner, agentPlanners } from '#runs';
import { HomeLimits } from '../home-limits.ts';
import { Engine } from './engine.ts';
import type { OpenHome } from './open-home.ts';
import { OpenHomes } from './open-homes.ts';

/** Hermes reads memory and skills when it starts, so a change to them calls for a fresh one. */
@Injectable()
export class Knowledge {
  constructor(
    private readonly engine: Engine,
    private readonly limits: HomeLimits,
    private readonly changes: BotChanges,
  ) {}

  /** `beforeEdit` is the fingerprint from just before a person's edit. */
  check(home: OpenHome, beforeEdit?: string): Promise<void> {
    const { bot } = home;
    return home.knowledgeChecks(async () => {
      const knowledge = await this.engine.run(home, 'fingerprint', this.limits.quota);
      const isEdited = beforeEdit !== undefined && knowledge !== beforeEdit;
      if (knowledge === home.knowledge && !isEdited) return;
      if (isEdited) home.knowledgeEdits += 1;
      await bot.fenced(async (tx) => {
        await this.changes.raiseRevision(tx, [bot.botId]);
        await tx.storedHome.updateMany({ where: { botId: bot.botId }, data: { knowledge } });
      });
      // Any fenced transaction notices the new revision.
      await bot.fenced(() => Promise.resolve());
      home.knowledge = knowledge;
    });
  }
}

/** A person's edit or undo always binds. What the bot learnt itself can wait for its background work. */
@Extends(agentPlanners)
export class KnowledgePlanner implements AgentPlanner {
  constructor(private readonly homes: OpenHomes) {}

  async plan(tx: Tx, bot: Bot, plan: AgentPlan): Promise<void> {
    const home = await tx.storedHome.findUnique({ where: { botId: bot.id }, select: { knowledge: true } });
    plan.refreshOn = home?.knowledge;
    const open = this.homes.all().find((each) => each.bot.botId === bot.id);
    plan.restartOn.push(String(open?.knowledgeEdits ?? 0));
  }
}
