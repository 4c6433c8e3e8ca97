export { AccountsApiModule, AccountsModule } from './accounts.module.ts';
export { CredentialService } from './credential.service.ts';
export { type MemberDeparture, memberDepartures, MemberService } from './member.service.ts';
export { makeResetLink } from './reset-link.ts';
export { hashSecret, newSecret } from './secrets.ts';
export { SessionService } from './session.service.ts';
export { SignUpService } from './sign-up.service.ts';
export { createWorkspace, joinWorkspace } from './workspace.service.ts';
