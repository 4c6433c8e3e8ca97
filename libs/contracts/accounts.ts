import { z } from 'zod';
import { Id, Timestamp } from './common.ts';
import { Scope } from './scopes.ts';

/** Browsers send it, with any value, on sign-in and on every write. Another site's page cannot. */
export const CLIENT_HEADER = 'x-roost-client';
export const MIN_PASSWORD_LENGTH = 10;
const MAX_PASSWORD_LENGTH = 256;

export const Email = z
  .string()
  .trim()
  .toLowerCase()
  .max(254)
  .regex(z.regexes.html5Email, 'Use an address such as name@example.com.');

const Name = z
  .string()
  .trim()
  .min(1)
  .max(80)
  .refine((name) => !/\p{Cc}/u.test(name), 'Use a single line.');
export const Password = z.string().min(1).max(MAX_PASSWORD_LENGTH);
const NewPassword = z
  .string()
  .min(MIN_PASSWORD_LENGTH, `Use at least ${MIN_PASSWORD_LENGTH} characters.`)
  .max(MAX_PASSWORD_LENGTH);
export const Code = z.string().min(1).max(100);
/** The error that asks for the same request again, with a `code`. */
export const CODE_NEEDED = 'code_needed';
const SecondCode = Code.optional().describe(
  'From the authenticator app, or a recovery code, if the account has a second factor.',
);
const LinkToken = z.string().trim().min(1).max(1000).describe('What follows the # in the link.');

export const Role = z.enum(['admin', 'member']);
export type Role = z.infer<typeof Role>;

export const Installation = z
  .object({ needsSetup: z.boolean(), signup: z.enum(['invite', 'open']), mailAvailable: z.boolean() })
  .meta({ id: 'Installation' });
export type Installation = z.infer<typeof Installation>;

export const Workspace = z
  .object({ id: Id, name: z.string(), role: Role.describe('Your role in it.'), suspended: z.boolean() })
  .meta({ id: 'Workspace' });
export type Workspace = z.infer<typeof Workspace>;

export const Me = z
  .object({
    user: z.object({ id: Id, email: z.string(), name: z.string(), isOperator: z.boolean() }),
    workspaces: z.array(Workspace),
  })
  .meta({ id: 'Me' });
export type Me = z.infer<typeof Me>;

export const SignIn = z.strictObject({ email: Email, password: Password, code: SecondCode });
export type SignIn = z.infer<typeof SignIn>;

const NewAccount = z.strictObject({
  email: Email,
  password: NewPassword,
  name: Name.optional().describe('By default, what precedes the @.'),
  workspaceName: Name.optional(),
});
export type NewAccount = z.infer<typeof NewAccount>;

export const SignUp = NewAccount.extend({
  invitation: LinkToken.optional().describe("Joins the invitation's workspace instead of making one."),
  code: Code.optional().describe(
    'From the mail that the same request sends without it, if addresses are confirmed.',
  ),
});
export type SignUp = z.infer<typeof SignUp>;

export const Setup = NewAccount.extend({ token: LinkToken });
export type Setup = z.infer<typeof Setup>;

export const Naming = z.strictObject({ name: Name });
export type Naming = z.infer<typeof Naming>;

export const PasswordChange = z.strictObject({ currentPassword: Password, newPassword: NewPassword });
export type PasswordChange = z.infer<typeof PasswordChange>;

export const ResetRequest = z.strictObject({ email: Email });
export type ResetRequest = z.infer<typeof ResetRequest>;

export const ResetLink = z.object({ url: z.string(), expiresAt: Timestamp }).meta({ id: 'ResetLink' });
export type ResetLink = z.infer<typeof ResetLink>;

export const PasswordReset = z.strictObject({ token: LinkToken, password: NewPassword, code: SecondCode });
export type PasswordReset = z.infer<typeof PasswordReset>;

export const ApiToken = z
  .object({
    id: Id,
    name: z.string(),
    scopes: z.array(Scope),
    workspaceId: Id.nullable().describe('The only workspace in which it works, if it is confined.'),
    expiresAt: Timestamp.nullable(),
    lastUsedAt: Timestamp.nullable(),
    createdAt: Timestamp,
  })
  .meta({ id: 'ApiToken' });
export type ApiToken = z.infer<typeof ApiToken>;

export const NewApiToken = z
  .strictObject({
    name: Name,
    scopes: z.array(Scope).min(1).max(100).optional(),
    workspaceId: Id.optional(),
    expiresAt: z.iso.datetime({ offset: true }).optional(),
  })
  .describe('Whatever is left out is as for the credential that asks.');
export type NewApiToken = z.infer<typeof NewApiToken>;

export const IssuedApiToken = ApiToken.extend({ token: z.string().describe('Shown only this once.') }).meta({
  id: 'IssuedApiToken',
});
export type IssuedApiToken = z.infer<typeof IssuedApiToken>;

export const WorkspaceMember = z
  .object({
    id: Id,
    name: z.string(),
    email: z.string(),
    role: Role,
    deactivated: z.boolean(),
    joinedAt: Timestamp,
  })
  .meta({ id: 'WorkspaceMember' });
export type WorkspaceMember = z.infer<typeof WorkspaceMember>;

export const RoleChange = z.strictObject({ role: Role });
export type RoleChange = z.infer<typeof RoleChange>;

export const Invitation = z
  .object({ id: Id, email: z.string(), role: Role, expiresAt: Timestamp })
  .meta({ id: 'Invitation' });
export type Invitation = z.infer<typeof Invitation>;

export const NewInvitation = z.strictObject({ email: Email, role: Role.default('member') });
export type NewInvitation = z.infer<typeof NewInvitation>;

export const IssuedInvitation = Invitation.extend({
  url: z.string().describe('Shown only this once.'),
  mailed: z.boolean(),
}).meta({ id: 'IssuedInvitation' });
export type IssuedInvitation = z.infer<typeof IssuedInvitation>;

export const InvitationLink = z.strictObject({ token: LinkToken });
export type InvitationLink = z.infer<typeof InvitationLink>;

export const InvitationPreview = z
  .object({ email: z.string(), role: Role, workspaceName: z.string(), invitedBy: z.string() })
  .meta({ id: 'InvitationPreview' });
export type InvitationPreview = z.infer<typeof InvitationPreview>;
