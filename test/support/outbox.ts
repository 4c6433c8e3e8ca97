import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import PostalMime from 'postal-mime';
import { SMTPServer } from 'smtp-server';
import type { KeyPair } from './certificates.ts';

/** A mail server on loopback that keeps what Roost sends. It refuses addresses that start with `bounce`. */
export async function startOutbox(tls?: KeyPair) {
  const received: { to: string[]; subject: string; text: string }[] = [];
  const keep = async (stream: Readable, to: string[], done: () => void) => {
    const { subject = '', text = '' } = await PostalMime.parse(await buffer(stream));
    received.push({ to, subject, text });
    done();
  };
  const server = new SMTPServer({
    authOptional: true,
    ...(tls && { secure: true, ...tls }),
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    onRcptTo: ({ address }, _, done) =>
      done(address.startsWith('bounce') ? new Error('No such user') : undefined),
    onData(stream, { envelope }, done) {
      void keep(
        stream,
        envelope.rcptTo.map(({ address }) => address),
        done,
      );
    },
  });
  const listening = server.listen(0, '127.0.0.1');
  await once(listening, 'listening');
  return {
    env: {
      ROOST_SMTP_URL: `${tls ? 'smtps' : 'smtp'}://127.0.0.1:${(listening.address() as AddressInfo).port}`,
      ROOST_MAIL_FROM: 'Roost <roost@example.com>',
      // So that `signUp` needs no code.
      ROOST_CONFIRM_ADDRESSES: 'off',
    },
    mailTo: (address: string) => received.filter(({ to }) => to.includes(address)),
    close: () => new Promise<void>((resolve) => server.close(resolve)),
  };
}

export type Outbox = Awaited<ReturnType<typeof startOutbox>>;
