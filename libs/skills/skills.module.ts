import { Module } from '@nestjs/common';
import { BotsModule } from '#bots';
import { ConnectionsModule } from '#connections';
import { HomesWorkerModule } from '#homes';
import { handleBotCall } from '#leases';
import { RunsWorkerModule } from '#runs';
import { HomeSkills } from './home-skills.ts';
import { editSkill, installSkill, listSkills, readSkill, removeSkill } from './skill-calls.ts';
import { SkillPlanner } from './skill-planner.ts';
import { SkillLibrary } from './skill-library.ts';
import { SkillController, SkillLibraryController } from './skill.controller.ts';
import { SkillService } from './skill.service.ts';
import { SkillsPart } from './skills.part.ts';

@Module({
  imports: [BotsModule, ConnectionsModule],
  controllers: [SkillController, SkillLibraryController],
  providers: [SkillLibrary, SkillService],
})
export class SkillsApiModule {}

@Module({
  imports: [BotsModule, HomesWorkerModule, RunsWorkerModule],
  providers: [
    HomeSkills,
    SkillPlanner,
    SkillsPart,
    handleBotCall(listSkills, HomeSkills, (skills, bot) => skills.list(bot)),
    handleBotCall(readSkill, HomeSkills, (skills, bot, name) => skills.read(bot, name)),
    handleBotCall(installSkill, HomeSkills, (skills, bot, { bundle, origin, replace }) =>
      skills.install(bot, bundle, origin, replace),
    ),
    handleBotCall(editSkill, HomeSkills, (skills, bot, { name, text, digest }) =>
      skills.edit(bot, name, text, digest),
    ),
    handleBotCall(removeSkill, HomeSkills, (skills, bot, name) => skills.remove(bot, name).then(() => null)),
  ],
})
export class SkillsWorkerModule {}
