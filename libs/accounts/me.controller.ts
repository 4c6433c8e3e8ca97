import { Body, Controller, Delete, Get, Ip, Param, Patch, Post, Put } from '@nestjs/common';
import { ApiToken, IssuedApiToken, Me, Naming, NewApiToken, PasswordChange } from '#contracts/accounts';
import { Id, listOf } from '#contracts/common';
import { type Actor, CurrentActor, Requires, Returns, ReturnsNothing } from '#http';
import { PasswordService } from './password.service.ts';
import { ProfileService } from './profile.service.ts';
import { TokenService } from './token.service.ts';

@Controller('api/me')
export class MeController {
  constructor(
    private readonly profiles: ProfileService,
    private readonly passwords: PasswordService,
    private readonly tokens: TokenService,
  ) {}

  @Get()
  @Requires('account:read')
  @Returns(Me)
  describe(@CurrentActor() actor: Actor): Promise<Me> {
    return this.profiles.describe(actor);
  }

  @Patch()
  @Requires('account:write')
  @Returns(Me)
  rename(@CurrentActor() actor: Actor, @Body({ schema: Naming }) { name }: Naming): Promise<Me> {
    return this.profiles.rename(actor, name);
  }

  @Put('password')
  @Requires('account:write')
  @ReturnsNothing()
  changePassword(
    @CurrentActor() actor: Actor,
    @Body({ schema: PasswordChange }) change: PasswordChange,
    @Ip() address: string,
  ): Promise<void> {
    return this.passwords.change(actor, change, address);
  }

  @Get('tokens')
  @Requires('account:read')
  @Returns(listOf(ApiToken))
  async listTokens(@CurrentActor() actor: Actor): Promise<{ items: ApiToken[] }> {
    return { items: await this.tokens.list(actor) };
  }

  @Post('tokens')
  @Requires('account:write')
  @Returns(IssuedApiToken, 201)
  createToken(
    @CurrentActor() actor: Actor,
    @Body({ schema: NewApiToken }) wanted: NewApiToken,
  ): Promise<IssuedApiToken> {
    return this.tokens.create(actor, wanted);
  }

  @Delete('tokens/:tokenId')
  @Requires('account:write')
  @ReturnsNothing()
  revokeToken(@CurrentActor() actor: Actor, @Param('tokenId', { schema: Id }) id: string): Promise<void> {
    return this.tokens.revoke(actor, id);
  }
}
