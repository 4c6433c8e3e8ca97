import { z } from 'zod';
import { Address, OneLine } from '../inputs.ts';

export const MailServer = z.strictObject({
  host: z
    .string()
    .trim()
    .min(1)
    .max(253)
    .regex(/^[^\s/\\@?#,]+$/, 'must be a host name alone'),
  port: z.int().min(1).max(65_535),
  /** There is no choice without encryption. */
  security: z.enum(['tls', 'starttls']),
});
export type MailServer = z.infer<typeof MailServer>;

export const MailSettings = z.strictObject({
  address: Address,
  /** The sender's name, as recipients see it. */
  name: OneLine.optional(),
  /** Where it differs from the address. */
  username: OneLine.trim().optional(),
  imap: MailServer,
  smtp: MailServer,
  /** The provider files what is sent by SMTP, so Roost must not add a second copy. */
  filesSentMail: z.boolean().optional(),
  /** Its IMAP server, unlike its SMTP server, wants the user name without the domain. */
  shortImapName: z.boolean().optional(),
});
export type MailSettings = z.infer<typeof MailSettings>;

export interface MailAccount extends MailSettings {
  password(): Promise<string>;
}

export interface MailPreset {
  id: string;
  title: string;
  domains: string[];
  /** Where the customer gets the password. */
  help: string;
  settings: Pick<MailSettings, 'imap' | 'smtp' | 'filesSentMail' | 'shortImapName'>;
}

function servers(imap: string, smtp: string, smtpPort: 465 | 587 = 465): MailPreset['settings'] {
  return {
    imap: { host: imap, port: 993, security: 'tls' },
    smtp: { host: smtp, port: smtpPort, security: smtpPort === 465 ? 'tls' : 'starttls' },
  };
}

export const MAIL_PRESETS: MailPreset[] = [
  {
    id: 'gmail',
    title: 'Gmail',
    domains: ['gmail.com', 'googlemail.com'],
    help: 'Turn on 2-Step Verification, then create an app password at myaccount.google.com/apppasswords.',
    settings: { ...servers('imap.gmail.com', 'smtp.gmail.com'), filesSentMail: true },
  },
  {
    id: 'icloud',
    title: 'iCloud Mail',
    domains: ['icloud.com', 'me.com', 'mac.com'],
    help: 'Create an app-specific password at account.apple.com, under Sign-In and Security.',
    settings: { ...servers('imap.mail.me.com', 'smtp.mail.me.com', 587), shortImapName: true },
  },
  {
    id: 'yahoo',
    title: 'Yahoo Mail',
    domains: ['yahoo.com', 'yahoo.co.uk', 'yahoo.de', 'yahoo.fr', 'ymail.com', 'rocketmail.com'],
    help: "Create an app password on your account's security page.",
    settings: servers('imap.mail.yahoo.com', 'smtp.mail.yahoo.com'),
  },
  {
    id: 'aol',
    title: 'AOL Mail',
    domains: ['aol.com', 'aim.com'],
    help: "Create an app password on your account's security page.",
    settings: servers('imap.aol.com', 'smtp.aol.com'),
  },
  {
    id: 'fastmail',
    title: 'Fastmail',
    domains: ['fastmail.com', 'fastmail.fm'],
    help: 'Create an app password in Settings, under Privacy & Security. The Basic plan has no IMAP.',
    settings: servers('imap.fastmail.com', 'smtp.fastmail.com'),
  },
  {
    id: 'zoho',
    title: 'Zoho Mail (US)',
    domains: ['zoho.com', 'zohomail.com'],
    help: 'Turn on IMAP access in Settings, then create an application-specific password.',
    settings: { ...servers('imap.zoho.com', 'smtp.zoho.com'), filesSentMail: true },
  },
  {
    id: 'gmx',
    title: 'GMX',
    domains: ['gmx.com'],
    help: 'Turn on IMAP access in Settings. With two-factor sign-in, create an application password.',
    settings: servers('imap.gmx.com', 'mail.gmx.com', 587),
  },
  {
    id: 'mailbox-org',
    title: 'mailbox.org',
    domains: ['mailbox.org'],
    help: 'Create an email app password in Settings, under Security.',
    settings: servers('imap.mailbox.org', 'smtp.mailbox.org'),
  },
];

export function presetFor(address: string): MailPreset | undefined {
  const domain = address.trim().toLowerCase().split('@').at(-1) ?? '';
  return MAIL_PRESETS.find(({ domains }) => domains.includes(domain));
}
