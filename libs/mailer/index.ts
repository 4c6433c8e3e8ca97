export { type Mail, Mailer, MailerModule } from './mailer.ts';
