import { Controller, Get, Param, Post, Query, Req, Res } from '@nestjs/common';
import type { Request, Response } from 'express';
import { Attachment, MAX_ATTACHMENT_MEGABYTES, UploadQuery } from '#contracts/conversations';
import {
  AcceptsFile,
  CurrentMember,
  type Member,
  readBody,
  Requires,
  Returns,
  ReturnsStream,
  sendDownload,
} from '#http';
import { AttachmentService } from './attachment.service.ts';

@Controller('api/workspaces/:workspaceId')
export class AttachmentController {
  constructor(private readonly attachments: AttachmentService) {}

  @Post('conversations/:conversationId/attachments')
  @Requires('conversations:write')
  @AcceptsFile()
  @Returns(Attachment, 201)
  async upload(
    @CurrentMember() { workspaceId }: Member,
    @Param('conversationId') conversationId: string,
    @Query({ schema: UploadQuery }) { name }: UploadQuery,
    @Req() request: Request,
  ): Promise<Attachment> {
    const content = await readBody(request, MAX_ATTACHMENT_MEGABYTES);
    return this.attachments.upload({ workspaceId, conversationId, name, content });
  }

  @Get('attachments/:attachmentId')
  @Requires('conversations:read')
  @ReturnsStream('*/*', 'The file.')
  async download(
    @CurrentMember() member: Member,
    @Param('attachmentId') id: string,
    @Res() response: Response,
  ): Promise<void> {
    await sendDownload(response, await this.attachments.read(member.workspaceId, id));
  }
}
