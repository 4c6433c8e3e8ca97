import { posix } from 'node:path';
import { Body, Controller, Delete, Get, Put, Query, Req, Res } from '@nestjs/common';
import type { Request, Response } from 'express';
import { lookup } from 'mime-types';
import { listOf } from '#contracts/common';
import { FileQuery, Listing, MAX_UPLOAD_MEGABYTES, Memory, MemoryChange, Preview } from '#contracts/homes';
import {
  AcceptsFile,
  CurrentBot,
  Requires,
  Returns,
  ReturnsNothing,
  ReturnsStream,
  sendDownload,
  streamBody,
} from '#http';
import { BotLink, type BotRef } from '#leases';
import * as calls from './home-calls.ts';

const OWNER = { owner: 'botId' };

@Controller('api/workspaces/:workspaceId/bots/:botId')
export class FileController {
  constructor(private readonly link: BotLink) {}

  @Get('files')
  @Requires('files:read', OWNER)
  @Returns(Listing)
  list(@CurrentBot() bot: BotRef, @Query({ schema: FileQuery }) query: FileQuery): Promise<Listing> {
    return this.link.call(bot, calls.listFiles, query);
  }

  @Get('files/preview')
  @Requires('files:read', OWNER)
  @Returns(Preview)
  preview(@CurrentBot() bot: BotRef, @Query({ schema: FileQuery }) query: FileQuery): Promise<Preview> {
    return this.link.call(bot, calls.previewFile, query);
  }

  @Get('files/content')
  @Requires('files:read', OWNER)
  @ReturnsStream('*/*', 'The file.')
  async download(
    @CurrentBot() bot: BotRef,
    @Query({ schema: FileQuery }) query: FileQuery,
    @Res() response: Response,
  ): Promise<void> {
    const name = posix.basename(query.path);
    const content = await this.link.download(bot, calls.downloadFile, query);
    await sendDownload(response, { name, mimeType: lookup(posix.extname(name)) || '', content });
  }

  @Put('files/content')
  @Requires('files:write', OWNER)
  @AcceptsFile()
  @ReturnsNothing()
  async upload(
    @CurrentBot() bot: BotRef,
    @Query({ schema: FileQuery }) query: FileQuery,
    @Req() request: Request,
  ): Promise<void> {
    await this.link.upload(bot, calls.uploadFile, query, streamBody(request, MAX_UPLOAD_MEGABYTES));
  }

  @Delete('files')
  @Requires('files:write', OWNER)
  @ReturnsNothing()
  async remove(@CurrentBot() bot: BotRef, @Query({ schema: FileQuery }) query: FileQuery): Promise<void> {
    await this.link.call(bot, calls.removeFile, query, calls.SLOW_CALL_MS);
  }

  @Get('memory')
  @Requires('files:read', OWNER)
  @Returns(listOf(Memory))
  async readMemory(@CurrentBot() bot: BotRef): Promise<{ items: Memory[] }> {
    return { items: await this.link.call(bot, calls.readMemory, null) };
  }

  @Put('memory')
  @Requires('files:write', OWNER)
  @Returns(Memory)
  writeMemory(
    @CurrentBot() bot: BotRef,
    @Body({ schema: MemoryChange }) change: MemoryChange,
  ): Promise<Memory> {
    return this.link.call(bot, calls.writeMemory, change);
  }
}
