import { Body, Controller, Delete, Get, Param, Post, Res } from '@nestjs/common';
import { ApiResponse } from '@nestjs/swagger';
import type { Response } from 'express';
import { Id } from '#contracts/common';
import {
  NewSsoProvider,
  SsoAvailability,
  SsoLink,
  SsoProvider,
  SsoProviders,
  SsoRedirect,
  SsoStart,
} from '#contracts/sso';
import { SystemDb } from '#db';
import { forbidden } from '#errors';
import { type Actor, CurrentActor, Public, Requires, Returns, ReturnsNothing } from '#http';
import { Providers } from './providers.ts';
import { SsoFlow } from './sso-flow.ts';

@Controller('api')
export class SsoController {
  constructor(
    private readonly flow: SsoFlow,
    private readonly providers: Providers,
    private readonly db: SystemDb,
  ) {}

  @Get('auth/sso')
  @Public()
  @Returns(SsoAvailability)
  async availability(): Promise<SsoAvailability> {
    return { available: (await this.db.installation.ssoProvider.count()) > 0 };
  }

  @Post('auth/sso')
  @Public()
  @Returns(SsoRedirect)
  begin(
    @Body({ schema: SsoStart }) start: SsoStart,
    @Res({ passthrough: true }) response: Response,
  ): Promise<SsoRedirect> {
    return this.flow.begin(response, start);
  }

  @Get('auth/sso/callback')
  @Public()
  @ApiResponse({ status: 303, description: 'To the workspace, or to a page that gives the problem.' })
  async finish(@Res() response: Response): Promise<void> {
    response.redirect(303, await this.flow.finish(response));
  }

  @Get('me/sso')
  @Requires('account:read')
  @Returns(SsoLink)
  async readLink(@CurrentActor() { userId }: Actor): Promise<SsoLink> {
    if (await this.db.installation.ssoIdentity.count({ where: { userId } })) return { state: 'linked' };
    return {
      state: (await this.providers.forAddress(await this.addressOf(userId))) ? 'unlinked' : 'unavailable',
    };
  }

  @Post('me/sso')
  @Requires('account:write')
  @Returns(SsoRedirect)
  async link(
    @CurrentActor() { userId, credential }: Actor,
    @Res({ passthrough: true }) response: Response,
  ): Promise<SsoRedirect> {
    if (credential.kind !== 'session') {
      throw forbidden(
        'browser_only',
        'A token cannot add a way to sign in.',
        'Do it in your account settings.',
      );
    }
    return this.flow.begin(response, { email: await this.addressOf(userId), linkTo: userId });
  }

  @Get('admin/sso')
  @Requires('admin', { operator: true })
  @Returns(SsoProviders)
  list(): Promise<SsoProviders> {
    return this.providers.list();
  }

  @Post('admin/sso')
  @Requires('admin', { operator: true })
  @Returns(SsoProvider, 201)
  save(@Body({ schema: NewSsoProvider }) provider: NewSsoProvider): Promise<SsoProvider> {
    return this.providers.save(provider);
  }

  @Delete('admin/sso/:providerId')
  @Requires('admin', { operator: true })
  @ReturnsNothing()
  remove(@Param('providerId', { schema: Id }) id: string): Promise<void> {
    return this.providers.remove(id);
  }

  private async addressOf(id: string): Promise<string> {
    return (await this.db.installation.user.findUniqueOrThrow({ where: { id } })).email;
  }
}
