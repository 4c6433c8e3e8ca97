import { promisify } from 'node:util';
import type SMTPConnection from 'nodemailer/lib/smtp-connection';
import { invalid, unavailable } from '#errors';
import type { Guard } from '#net';
import { outcomeUnknown } from '../results.ts';
import type { MailAccount } from './settings.ts';
import { connectionFailure, openSocket } from './sockets.ts';

/** Signs in, and sends the message if there is one. Resolves to the recipients that the server refused. */
export async function submit(
  account: MailAccount,
  guard: Guard,
  signal: AbortSignal,
  message?: { to: string[]; raw: Buffer },
): Promise<string[]> {
  const { default: Connection } = await import('nodemailer/lib/smtp-connection');
  const { host, port, security } = account.smtp;
  let connection: SMTPConnection | undefined;
  let sending = false;
  try {
    const smtp = new Connection({
      connection: await openSocket(guard, account.smtp, signal),
      host,
      port,
      // In place of this machine's name, which would show in the mail's headers.
      name: '[127.0.0.1]',
      secure: security === 'tls',
      secured: security === 'tls',
      requireTLS: true,
      tls: { secureContext: guard.secureContext(), rejectUnauthorized: true },
    });
    connection = smtp;
    const broken = new Promise<never>((_, reject) => smtp.on('error', reject));
    const step = <T>(work: Promise<T>): Promise<T> => Promise.race([work, broken]);
    await step(promisify(smtp.connect.bind(smtp))());
    const login = { user: account.username || account.address, pass: await account.password() };
    await step(promisify(smtp.login.bind(smtp))(login));
    if (!message) return [];
    sending = true;
    const info = await step(
      promisify(smtp.send.bind(smtp))({ from: account.address, to: message.to }, message.raw),
    );
    return info?.rejected ?? [];
  } catch (error) {
    if (!sending) throw connectionFailure(error, 'SMTP', account.smtp);
    const {
      code,
      message: reason,
      responseCode = 0,
    } = error as NodeJS.ErrnoException & { responseCode?: number };
    if (code !== 'EENVELOPE' && code !== 'EMESSAGE')
      throw outcomeUnknown(`${host} did not confirm the mail.`, error);
    const refusal = `${host} refused the mail (${reason.slice(0, 300)}).`;
    // A code in the 400s means "not now", as for a sending limit or a busy server.
    if (responseCode >= 400 && responseCode < 500)
      throw unavailable('mail_unavailable', refusal, 'Nothing was sent. Try again later.');
    const suspects = code === 'EENVELOPE' ? 'addresses' : "mail's size and content";
    throw invalid('mail_refused', refusal, `Nothing was sent. Check the ${suspects}.`);
  } finally {
    connection?.close();
  }
}
