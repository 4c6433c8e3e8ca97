import { z } from 'zod';
import { Email } from './accounts.ts';
import { Id } from './common.ts';

export const SSO_CALLBACK_PATH = '/api/auth/sso/callback';

/** It travels in a cookie. */
export const MAX_RETURN_PATH = 2000;

export const NewSsoProvider = z.strictObject({
  domain: z
    .string()
    .trim()
    .toLowerCase()
    .overwrite((text) => text.replace(/^@/, ''))
    .regex(z.regexes.domain, 'Use a domain such as example.com.'),
  issuer: z.url({ protocol: /^https$/, error: 'Use an https address.' }).max(500),
  clientId: z.string().trim().min(1).max(500),
  clientSecret: z.string().trim().min(1).max(2000),
  workspaceId: Id.describe('The workspace that its people join.'),
  trustAddresses: z
    .boolean()
    .optional()
    .describe('For a provider that sends no `email_verified`, and lets nobody choose their own address.'),
});
export type NewSsoProvider = z.infer<typeof NewSsoProvider>;

export const SsoProvider = z
  .object({
    id: Id,
    domain: z.string(),
    issuer: z.string(),
    clientId: z.string(),
    workspaceId: Id,
    trustAddresses: z.boolean(),
  })
  .meta({ id: 'SsoProvider' });
export type SsoProvider = z.infer<typeof SsoProvider>;

export const SsoProviders = z.object({ items: z.array(SsoProvider), callbackUrl: z.string() });
export type SsoProviders = z.infer<typeof SsoProviders>;

export const SsoStart = z.strictObject({
  email: Email,
  returnTo: z
    .string()
    .max(MAX_RETURN_PATH)
    // Browsers read a second slash or a backslash as the start of another site's address.
    .regex(/^\/(?![/\\])[!-~]*$/, 'Use a path on this site.')
    .optional()
    .describe('The page to end on.'),
});
export type SsoStart = z.infer<typeof SsoStart>;

export const SsoRedirect = z.object({ url: z.string().describe('Send this same browser there.') });
export type SsoRedirect = z.infer<typeof SsoRedirect>;

export const SsoAvailability = z.object({ available: z.boolean() });
export type SsoAvailability = z.infer<typeof SsoAvailability>;

export const SsoLink = z.object({ state: z.enum(['unavailable', 'unlinked', 'linked']) });
export type SsoLink = z.infer<typeof SsoLink>;

/** The callback sends the browser to `/sso/CODE`. Only a code travels, so that no link can put words on that page. */
export const SSO_PROBLEMS = {
  expired: { message: 'This sign-in has expired, or was begun in another browser.', fix: 'Start again.' },
  refused: {
    message: "Your company's sign-in did not let you in.",
    fix: 'Try again, or ask whoever runs it.',
  },
  failed: {
    message: 'The sign-in could not be completed.',
    fix: "Try again. The operator's log has the cause.",
  },
  unverified: {
    message: 'Your company has not verified your email address.',
    fix: 'Ask whoever runs its sign-in.',
  },
  wrong_domain: {
    message: "That account's address is not at your company's domain.",
    fix: 'Use your work account.',
  },
  address_taken: {
    message: 'An account with your address exists already, and is not linked to single sign-on.',
    fix: 'Sign in with its password, and link it in your account settings. If it is not yours, tell the operator.',
  },
  other_account: {
    message: 'That company account does not belong to this Roost account.',
    fix: 'Use the one with the same address.',
  },
  no_workspace: { message: "Your company's workspace has been deleted.", fix: 'Contact the operator.' },
  deactivated: { message: 'Your account is deactivated.', fix: 'Contact the operator.' },
} as const;
export type SsoProblem = keyof typeof SSO_PROBLEMS;
