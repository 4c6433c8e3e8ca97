import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { ImapFlow } from 'imapflow';
import MailComposer, { type MailComposerOptions } from 'nodemailer/lib/mail-composer';
import { SMTPServer, type SMTPServerOptions } from 'smtp-server';
import type { MailSettings } from '#apps';
import { createTestCa, type TestCa } from './certificates.ts';
import { startDovecot } from './dovecot.ts';

const HOST = '127.0.0.1';

/**
 * A real IMAP server, and an SMTP server that keeps what it is given in `sent`. Every address has a mailbox.
 * Give the guard `privateHosts` and `ca`. SMTP refuses recipients whose address starts with "unknown", and
 * hangs up without confirming a mail to one that starts with "hangup".
 */
export async function startMailServer(authority?: TestCa) {
  const ca = authority ?? (await createTestCa());
  const tls = await ca.issue();
  const password = `password-${randomUUID()}`;
  const dovecot = await startDovecot(tls, password);
  const sent: { to: string[]; raw: string }[] = [];
  const smtpServers: SMTPServer[] = [];

  async function startSmtp(options: SMTPServerOptions) {
    const server: SMTPServer = new SMTPServer({
      cert: tls.cert,
      key: tls.key,
      disableReverseLookup: true,
      closeTimeout: 1,
      onAuth: (auth, _, done) =>
        auth.password === password ? done(null, { user: auth.username }) : done(new Error('Wrong password')),
      onRcptTo: ({ address }, _, done) =>
        address.startsWith('busy')
          ? done(Object.assign(new Error('Try later'), { responseCode: 451 }))
          : done(address.startsWith('unknown') ? new Error('No such user') : null),
      onData(stream, session, done) {
        void (async () => {
          const to = session.envelope.rcptTo.map(({ address }) => address);
          sent.push({ to, raw: String(await buffer(stream)) });
          if (!to.some((address) => address.startsWith('hangup'))) return done();
          for (const connection of server.connections) if (connection.id === session.id) connection.close();
        })();
      },
      ...options,
    });
    smtpServers.push(server.on('error', () => {}));
    await once(server.listen(0, HOST), 'listening');
    return (server.server.address() as AddressInfo).port;
  }

  const ports = {
    tls: { imap: dovecot.tlsPort, smtp: await startSmtp({ secure: true }) },
    starttls: { imap: dovecot.startTlsPort, smtp: await startSmtp({}) },
  };

  /** Works on a mailbox as its owner's mail program would. */
  async function asOwner<T>(address: string, work: (client: ImapFlow) => Promise<T>) {
    const auth = { user: address, pass: password };
    const client = new ImapFlow({
      host: HOST,
      port: dovecot.tlsPort,
      secure: true,
      tls: { ca: ca.cert },
      auth,
      logger: false,
    });
    await client.connect();
    return work(client).finally(() => client.logout());
  }

  return {
    ca: ca.cert,
    password,
    sent,
    asOwner,
    startSmtp,
    privateHosts: Object.values(ports).flatMap(({ imap, smtp }) => [`${HOST}:${imap}`, `${HOST}:${smtp}`]),
    settings: (address: string, security: 'tls' | 'starttls' = 'tls'): MailSettings => ({
      address,
      imap: { host: HOST, port: ports[security].imap, security },
      smtp: { host: HOST, port: ports[security].smtp, security },
    }),
    async deliver(address: string, mail: MailComposerOptions, folder = 'INBOX') {
      const raw = await new MailComposer({ from: 'colleague@example.com', to: address, ...mail })
        .compile()
        .build();
      await asOwner(address, (client) => client.append(folder, raw));
    },
    async close() {
      await Promise.all([
        dovecot.stop(),
        ...smtpServers.map((server) => new Promise<void>((done) => server.close(done))),
      ]);
    },
  };
}

export type MailServerFixture = Awaited<ReturnType<typeof startMailServer>>;
