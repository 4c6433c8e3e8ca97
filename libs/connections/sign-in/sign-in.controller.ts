import { Controller, Get, Param, Post, Req, Res } from '@nestjs/common';
import { ApiResponse } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { z } from 'zod';
import { SessionService } from '#accounts';
import { SignInAttempt, SignInLink } from '#contracts/connections';
import { RoostError } from '#errors';
import { CurrentMember, type Member, Public, Requires, Returns } from '#http';
import { clientMetadataDocument } from '#mcp-client';
import { CALLBACK_PATH, CLIENT_METADATA_PATH, SignInTargets } from './sign-in-targets.ts';
import { SignInService } from './sign-in.service.ts';

const SIGN_IN_PATH = 'api/workspaces/:workspaceId/connections/:connectionId/sign-in';

@Controller()
export class SignInController {
  constructor(
    private readonly signIns: SignInService,
    private readonly sessions: SessionService,
    private readonly targets: SignInTargets,
  ) {}

  @Post(SIGN_IN_PATH)
  @Requires('connections:write')
  @Returns(SignInLink)
  async begin(@CurrentMember() member: Member, @Param('connectionId') id: string): Promise<SignInLink> {
    return { url: await this.signIns.begin(member, id) };
  }

  @Get(SIGN_IN_PATH)
  @Requires('connections:read')
  @Returns(SignInAttempt)
  attempt(
    @CurrentMember() { workspaceId }: Member,
    @Param('connectionId') id: string,
  ): Promise<SignInAttempt> {
    return this.signIns.attempt({ workspaceId, id });
  }

  /** Only a code is passed on, so that nobody can make the page show words of their own. */
  @Get(CALLBACK_PATH)
  @Public()
  @ApiResponse({ status: 303, description: 'To a page that gives the outcome.' })
  async callback(@Req() request: Request, @Res() response: Response): Promise<void> {
    const query = new URL(request.originalUrl, this.targets.redirectUri).searchParams;
    const outcome = await this.signIns.finish(query, await this.sessions.actorOf(request)).then(
      () => 'done',
      (error: unknown) => {
        if (error instanceof RoostError) return error.code;
        throw error;
      },
    );
    response.redirect(303, `/oauth/${outcome}`);
  }

  @Get(CLIENT_METADATA_PATH)
  @Public()
  @Returns(z.record(z.string(), z.unknown()))
  clientMetadata(): Record<string, unknown> {
    return clientMetadataDocument(this.targets.clientMetadataUrl, this.targets.redirectUri);
  }
}
