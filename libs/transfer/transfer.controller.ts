import { Controller, Get, Post, Req, Res } from '@nestjs/common';
import type { Request, Response } from 'express';
import { BotService } from '#bots';
import type { Scope } from '#contracts/scopes';
import { ImportReport, MAX_IMPORT_MEGABYTES } from '#contracts/transfer';
import {
  AcceptsFile,
  CurrentBot,
  CurrentMember,
  type Member,
  Requires,
  requireScope,
  Returns,
  ReturnsStream,
  sendDownload,
  streamBody,
} from '#http';
import { BotLink, type BotRef } from '#leases';
import { exportBot, importBot } from './transfer-calls.ts';

const IMPORT_ALSO_NEEDS: Scope[] = [
  'bots:write',
  'conversations:write',
  'connections:write',
  'schedules:write',
];
const EXPORT_ALSO_NEEDS: Scope[] = ['bots:read', 'conversations:read', 'connections:read', 'schedules:read'];

@Controller('api/workspaces/:workspaceId/bots/:botId')
export class TransferController {
  constructor(
    private readonly link: BotLink,
    private readonly bots: BotService,
  ) {}

  @Post('import')
  @Requires('files:write', { owner: 'botId' })
  @AcceptsFile()
  @Returns(ImportReport)
  import(
    @CurrentMember() member: Member,
    @CurrentBot() bot: BotRef,
    @Req() request: Request,
  ): Promise<ImportReport> {
    for (const scope of IMPORT_ALSO_NEEDS) requireScope(member, { scope });
    return this.link.upload(bot, importBot, null, streamBody(request, MAX_IMPORT_MEGABYTES));
  }

  @Get('export')
  @Requires('files:read', { owner: 'botId' })
  @ReturnsStream('application/octet-stream', 'A ZIP for `hermes import`.')
  async export(
    @CurrentMember() member: Member,
    @CurrentBot() bot: BotRef,
    @Res() response: Response,
  ): Promise<void> {
    for (const scope of EXPORT_ALSO_NEEDS) requireScope(member, { scope });
    const { name } = await this.bots.show(member, bot.botId);
    const content = await this.link.download(bot, exportBot, null);
    await sendDownload(response, { name: `${name}.zip`, mimeType: 'application/zip', content });
  }
}
