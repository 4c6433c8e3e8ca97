export { Mailer, MailerModule } from './mailer.ts';
