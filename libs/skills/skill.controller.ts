import { Body, Controller, Delete, Get, Param, Patch, Post, Put, Query, Req } from '@nestjs/common';
import type { Request } from 'express';
import { listOf } from '#contracts/common';
import {
  LibraryQuery,
  LibrarySkill,
  MAX_ARCHIVE_MEGABYTES,
  Skill,
  SkillChange,
  SkillContent,
  SkillEdit,
  SkillInstallation,
  SkillName,
  SkillReference,
  SkillText,
  UploadQuery,
} from '#contracts/skills';
import {
  AcceptsFile,
  CurrentBot,
  CurrentMember,
  type Member,
  readBody,
  Requires,
  Returns,
  ReturnsNothing,
} from '#http';
import type { BotRef } from '#leases';
import { bundleOf, contentOf } from './bundle.ts';
import { SkillLibrary } from './skill-library.ts';
import { SkillService } from './skill.service.ts';
import { unpackSkill } from './unpack.ts';

const OWNER = { owner: 'botId' };
const NAME = { schema: SkillName };

@Controller('api/workspaces/:workspaceId/bots/:botId/skills')
export class SkillController {
  constructor(
    private readonly skills: SkillService,
    private readonly library: SkillLibrary,
  ) {}

  @Get()
  @Requires('files:read', OWNER)
  @Returns(listOf(Skill))
  async list(@CurrentBot() bot: BotRef): Promise<{ items: Skill[] }> {
    return { items: await this.skills.list(bot) };
  }

  @Post()
  @Requires('files:write', OWNER)
  @Returns(Skill, 201)
  write(@CurrentBot() bot: BotRef, @Body({ schema: SkillText }) { content }: SkillText): Promise<Skill> {
    return this.skills.add(bot, bundleOf(Buffer.from(content)), 'owner');
  }

  @Post('install')
  @Requires('files:write', OWNER)
  @Returns(Skill, 201)
  install(
    @CurrentBot() bot: BotRef,
    @Body({ schema: SkillInstallation }) installation: SkillInstallation,
  ): Promise<Skill> {
    return this.skills.install(bot, installation);
  }

  @Post('upload')
  @Requires('files:write', OWNER)
  @AcceptsFile()
  @Returns(Skill, 201)
  async upload(
    @CurrentBot() bot: BotRef,
    @Query({ schema: UploadQuery }) { replace }: UploadQuery,
    @Req() request: Request,
  ): Promise<Skill> {
    const bundle = await unpackSkill(await readBody(request, MAX_ARCHIVE_MEGABYTES));
    return this.skills.add(bot, bundle, 'upload', replace === 'true');
  }

  @Get(':skill')
  @Requires('files:read', OWNER)
  @Returns(SkillContent)
  async read(@CurrentBot() bot: BotRef, @Param('skill', NAME) name: string): Promise<SkillContent> {
    return contentOf(await this.skills.read(bot, name), name);
  }

  @Put(':skill')
  @Requires('files:write', OWNER)
  @Returns(Skill)
  edit(
    @CurrentBot() bot: BotRef,
    @Param('skill', NAME) name: string,
    @Body({ schema: SkillEdit }) edit: SkillEdit,
  ): Promise<Skill> {
    return this.skills.edit(bot, name, edit);
  }

  @Patch(':skill')
  @Requires('files:write', OWNER)
  @ReturnsNothing()
  switch(
    @CurrentBot() bot: BotRef,
    @Param('skill', NAME) name: string,
    @Body({ schema: SkillChange }) { enabled }: SkillChange,
  ): Promise<void> {
    return this.skills.switch(bot, name, enabled);
  }

  @Delete(':skill')
  @Requires('files:write', OWNER)
  @ReturnsNothing()
  remove(@CurrentBot() bot: BotRef, @Param('skill', NAME) name: string): Promise<void> {
    return this.skills.remove(bot, name);
  }

  @Post(':skill/share')
  @Requires('files:write', OWNER)
  @ReturnsNothing()
  async share(
    @CurrentMember() member: Member,
    @CurrentBot() bot: BotRef,
    @Param('skill', NAME) name: string,
  ): Promise<void> {
    await this.library.share(member, await this.skills.read(bot, name));
  }
}

@Controller('api/workspaces/:workspaceId/skill-library')
export class SkillLibraryController {
  constructor(private readonly library: SkillLibrary) {}

  @Get()
  @Requires('files:read')
  @Returns(listOf(LibrarySkill))
  async search(
    @CurrentMember() member: Member,
    @Query({ schema: LibraryQuery }) { search }: LibraryQuery,
  ): Promise<{ items: LibrarySkill[] }> {
    return { items: await this.library.search(member, search) };
  }

  /** A POST, because it may fetch an address. */
  @Post('preview')
  @Requires('files:read')
  @Returns(SkillContent)
  async preview(
    @CurrentMember() member: Member,
    @Body({ schema: SkillReference }) from: SkillReference,
  ): Promise<SkillContent> {
    return contentOf(await this.library.fetch(member.workspaceId, from));
  }

  @Delete('shared/:skill')
  @Requires('files:write')
  @ReturnsNothing()
  unshare(@CurrentMember() member: Member, @Param('skill', NAME) name: string): Promise<void> {
    return this.library.unshare(member, name);
  }
}
