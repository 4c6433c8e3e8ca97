import { Injectable } from '@nestjs/common';
import { BotChanges } from '#bots';
import type { Skill, SkillEdit, SkillInstallation, SkillOrigin } from '#contracts/skills';
import { conflict, notFound } from '#errors';
import { BotLink, type BotRef } from '#leases';
import { type Bundle, bundleOf, digestOf } from './bundle.ts';
import { editSkill, installSkill, listSkills, readSkill, removeSkill } from './skill-calls.ts';
import { SkillLibrary } from './skill-library.ts';

/** A bot's skills, as the API reaches them. None of this starts Hermes. */
@Injectable()
export class SkillService {
  constructor(
    private readonly link: BotLink,
    private readonly changes: BotChanges,
    private readonly library: SkillLibrary,
  ) {}

  list(bot: BotRef): Promise<Skill[]> {
    return this.link.call(bot, listSkills, null);
  }

  read(bot: BotRef, name: string): Promise<Bundle> {
    return this.link.call(bot, readSkill, name);
  }

  async install(bot: BotRef, { from, digest, replace = false }: SkillInstallation): Promise<Skill> {
    const bundle = await this.library.fetch(bot.workspaceId, from);
    if (digest && digest !== digestOf(bundle))
      throw conflict('skill_changed', 'The skill has changed since you read it.', 'Read it again.');
    return this.add(bot, bundle, 'url' in from ? 'address' : from.source, replace);
  }

  add(bot: BotRef, bundle: Bundle, origin: SkillOrigin, replace = false): Promise<Skill> {
    return this.link.call(bot, installSkill, { bundle, origin, replace });
  }

  edit(bot: BotRef, name: string, { content, digest }: SkillEdit): Promise<Skill> {
    return this.link.call(bot, editSkill, { name, text: bundleOf(Buffer.from(content)).text, digest });
  }

  async switch(bot: BotRef, name: string, enabled: boolean): Promise<void> {
    if (!(await this.list(bot)).some((skill) => skill.name === name)) throw notFound('skill');
    const { workspaceId, botId } = bot;
    await this.changes.commit(workspaceId, async (tx, affects) => {
      const create = { workspaceId, botId, name, origin: 'bot', enabled };
      await tx.skillRecord.upsert({ where: { botId_name: { botId, name } }, create, update: { enabled } });
      affects(botId);
    });
  }

  async remove(bot: BotRef, name: string): Promise<void> {
    await this.link.call(bot, removeSkill, name);
  }
}
