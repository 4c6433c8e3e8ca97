import { factsOf, type ToolFacts } from './app.ts';
import { calendarTools } from './google/calendar.ts';
import { driveTools } from './google/drive.ts';
import { gmailTools } from './google/gmail.ts';
import type { GoogleAppId } from './google/oauth.ts';
import { imapTools } from './imap/imap.ts';
import { serviceTools } from './service/service.ts';

export type AppId = GoogleAppId | 'mail' | 'service';

/** By app and tool: what a call does, and whom it reaches. Approval rules are built on this. */
export const TOOL_FACTS: Record<AppId, Record<string, ToolFacts>> = {
  gmail: factsOf(gmailTools),
  'google-calendar': factsOf(calendarTools),
  'google-drive': factsOf(driveTools),
  mail: factsOf(imapTools),
  service: factsOf(serviceTools),
};
