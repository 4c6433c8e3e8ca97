import { Module } from '@nestjs/common';
import { AccessChanges, AccessGuard, Authenticator, RequestRate } from '#http';
import { MailerModule } from '#mailer';
import { AddressCheck } from './address-check.ts';
import { Attempts } from './attempts.ts';
import { AuthController } from './auth.controller.ts';
import { CodeCheck } from './code-check.ts';
import { CredentialService } from './credential.service.ts';
import { InvitationController } from './invitation.controller.ts';
import { InvitationAccess, InvitationService } from './invitation.service.ts';
import { MeController } from './me.controller.ts';
import { MemberAccess, MemberService } from './member.service.ts';
import { PasswordResetService } from './password-reset.service.ts';
import { PasswordService } from './password.service.ts';
import { ProfileService } from './profile.service.ts';
import { Revocation } from './revocation.ts';
import { SecondFactorController } from './second-factor.controller.ts';
import { SecondFactorService } from './second-factor.service.ts';
import { SessionService } from './session.service.ts';
import { SignUpService } from './sign-up.service.ts';
import { BearerStrategy, CookieStrategy, LocalStrategy, PassportAuthenticator } from './strategies.ts';
import { TokenService } from './token.service.ts';
import { WorkspaceController } from './workspace.controller.ts';
import { WorkspaceService } from './workspace.service.ts';

const services = [
  AccessChanges,
  CodeCheck,
  CredentialService,
  InvitationService,
  MemberService,
  PasswordResetService,
  PasswordService,
  ProfileService,
  Revocation,
  SecondFactorService,
  SessionService,
  SignUpService,
  TokenService,
  WorkspaceService,
];

@Module({ imports: [MailerModule], providers: [AddressCheck, Attempts, ...services], exports: services })
export class AccountsModule {}

@Module({
  imports: [AccountsModule],
  controllers: [
    AuthController,
    MeController,
    SecondFactorController,
    WorkspaceController,
    InvitationController,
  ],
  providers: [
    { provide: Authenticator, useClass: PassportAuthenticator },
    AccessGuard,
    RequestRate,
    BearerStrategy,
    CookieStrategy,
    LocalStrategy,
    InvitationAccess,
    MemberAccess,
  ],
})
export class AccountsApiModule {}
