export { AccountsApiModule, AccountsModule } from './accounts.module.ts';
export { type MemberDeparture, memberDepartures, MemberService } from './member.service.ts';
export { makeResetLink } from './reset-link.ts';
export { deactivationHooks, Revocation, type Revoked, type Revoker, waysIn } from './revocation.ts';
export { SecondFactorService } from './second-factor.service.ts';
export { hashSecret, newSecret } from './secrets.ts';
export { SessionService } from './session.service.ts';
export { SignUpService } from './sign-up.service.ts';
export { joinWorkspace } from './workspace.service.ts';
