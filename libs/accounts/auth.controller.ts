import { Body, Controller, Get, Post, Res } from '@nestjs/common';
import type { Response } from 'express';
import {
  Installation,
  Me,
  PasswordReset,
  ResetLink,
  ResetRequest,
  Setup,
  SignIn,
  SignUp,
} from '#contracts/accounts';
import { type Actor, CurrentActor, Public, Requires, Returns, ReturnsNothing } from '#http';
import { CodeCheck } from './code-check.ts';
import { CredentialService } from './credential.service.ts';
import { PasswordResetService } from './password-reset.service.ts';
import { ProfileService } from './profile.service.ts';
import { SessionService } from './session.service.ts';
import { SignUpService } from './sign-up.service.ts';
import { bearerTokenOf, identify } from './strategies.ts';

const Reply = (): ParameterDecorator => Res({ passthrough: true });

@Controller('api')
export class AuthController {
  constructor(
    private readonly signUps: SignUpService,
    private readonly sessions: SessionService,
    private readonly credentials: CredentialService,
    private readonly codes: CodeCheck,
    private readonly resets: PasswordResetService,
    private readonly profiles: ProfileService,
  ) {}

  @Get('installation')
  @Public()
  @Returns(Installation)
  installation(): Promise<Installation> {
    return this.signUps.describe();
  }

  @Post('auth/setup')
  @Public()
  @Returns(Me, 201)
  setUp(@Body({ schema: Setup }) setup: Setup, @Reply() response: Response): Promise<Me> {
    return this.signInAs(response, () => this.signUps.setUp(setup));
  }

  @Post('auth/sign-up')
  @Public()
  @Returns(Me, 201)
  signUp(@Body({ schema: SignUp }) account: SignUp, @Reply() response: Response): Promise<Me> {
    return this.signInAs(response, () => this.signUps.signUp(account, response.req.ip));
  }

  @Post('auth/sign-in')
  @Public()
  @Returns(Me)
  signIn(@Body({ schema: SignIn }) { code }: SignIn, @Reply() response: Response): Promise<Me> {
    return this.signInAs(response, async () => {
      const password = await identify('local', response.req);
      await this.codes.require(password.userId, code);
      return password;
    });
  }

  /** Ends the session or the token that it is called with. It needs no scope, and succeeds if that is gone. */
  @Post('auth/sign-out')
  @Public()
  @ReturnsNothing()
  signOut(@Reply() response: Response): Promise<void> {
    const token = bearerTokenOf(response.req);
    return token ? this.credentials.revoke(token) : this.sessions.end(response);
  }

  @Post('auth/forgot-password')
  @Public()
  @ReturnsNothing()
  requestReset(
    @Body({ schema: ResetRequest }) { email }: ResetRequest,
    @Reply() response: Response,
  ): Promise<void> {
    return this.resets.request(email, response.req.ip);
  }

  @Post('auth/reset-password')
  @Public()
  @Returns(Me)
  reset(@Body({ schema: PasswordReset }) reset: PasswordReset, @Reply() response: Response): Promise<Me> {
    return this.signInAs(response, () => this.resets.complete(reset, response.req.ip));
  }

  @Post('admin/reset-links')
  @Requires('admin', { operator: true })
  @Returns(ResetLink, 201)
  makeResetLink(
    @CurrentActor() operator: Actor,
    @Body({ schema: ResetRequest }) { email }: ResetRequest,
  ): Promise<ResetLink> {
    return this.resets.linkFor(operator.userId, email);
  }

  /** Another site must not sign a browser in either, or its user would work in a stranger's account. */
  private async signInAs(
    response: Response,
    prove: () => Promise<{ userId: string; hash?: string }>,
  ): Promise<Me> {
    this.sessions.refuseCrossSite(response.req);
    const { userId, hash } = await prove();
    await this.sessions.start(userId, response, hash);
    return this.profiles.describe({ userId });
  }
}
