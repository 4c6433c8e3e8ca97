import { z } from 'zod';
import { callDeadline } from '../app.ts';
import type { Guard } from '#net';
import { atRoot, type GoogleAccount, googleFetch } from './transport.ts';

export type GoogleAppId = 'gmail' | 'google-calendar' | 'google-drive';

const PREFIX = 'https://www.googleapis.com/auth/';
const scopes = (...names: string[]): string[] => ['openid', 'email', ...names.map((name) => PREFIX + name)];

/** What to ask for: the least that the tools need, and the account's address. */
export const GOOGLE_SCOPES: Record<GoogleAppId, string[]> = {
  gmail: scopes('gmail.modify'),
  // The plain `calendar.freebusy` covers only the account's own calendars.
  'google-calendar': scopes('calendar.events', 'calendar.calendarlist.readonly', 'calendar.events.freebusy'),
  'google-drive': scopes('drive.readonly', 'drive.file'),
};

export interface GoogleOAuth {
  authorizationEndpoint: string;
  tokenEndpoint: string;
  /** Ends the account's grant for the whole Cloud project: use it only with that account's last connection. */
  revocationEndpoint: string;
  /** Without these Google gives no refresh token, and no choice of account. */
  authorizationParameters: Record<string, string>;
}

export function googleOAuth(rootUrl?: string): GoogleOAuth {
  return {
    authorizationEndpoint: atRoot('https://accounts.google.com/o/oauth2/v2/auth', rootUrl).href,
    tokenEndpoint: atRoot('https://oauth2.googleapis.com/token', rootUrl).href,
    revocationEndpoint: atRoot('https://oauth2.googleapis.com/revoke', rootUrl).href,
    authorizationParameters: { access_type: 'offline', prompt: 'consent select_account' },
  };
}

export async function googleAddress(account: GoogleAccount, guard: Guard): Promise<string> {
  const response = await googleFetch(
    account,
    guard,
    callDeadline(),
  )('https://www.googleapis.com/oauth2/v2/userinfo');
  return z
    .object({ email: z.string() })
    .parse(await response.json())
    .email.toLowerCase();
}

/** `needs` gives, by tool, the scopes of which any one is enough. A customer may have granted only some. */
export function grantedTools<Tool extends { name: string }>(
  tools: Tool[],
  account: GoogleAccount,
  needs: (tool: Tool) => string[],
): Tool[] {
  const granted = account.scopes.map((scope) =>
    scope === 'https://mail.google.com/' ? `${PREFIX}gmail.modify` : scope,
  );
  return tools.filter((tool) => needs(tool).some((name) => granted.includes(PREFIX + name)));
}
