export type { App, ToolFacts } from './app.ts';
export { calendarApp } from './google/calendar.ts';
export { driveApp } from './google/drive.ts';
export { gmailApp } from './google/gmail.ts';
export {
  GOOGLE_SCOPES,
  googleAddress,
  type GoogleAppId,
  googleOAuth,
} from './google/oauth.ts';
export type { GoogleAccount } from './google/transport.ts';
export { type ImapApp, imapApp } from './imap/imap.ts';
export {
  MAIL_PRESETS,
  type MailAccount,
  MailSettings,
  presetFor,
} from './imap/settings.ts';
export type { MailApp, NewMail } from './mail/mailbox.ts';
export { ERROR_CODE_KEY } from './results.ts';
export type { ServiceCredential } from './service/redaction.ts';
export { serviceApp } from './service/service.ts';
export { type AppId, TOOL_FACTS } from './tool-facts.ts';
export { htmlText, pdfText } from './extract-text.ts';
export { checkHomeAssistant, homeAssistantApp } from './home-assistant.ts';
