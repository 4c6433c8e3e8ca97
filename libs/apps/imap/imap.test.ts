import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { type Dial, Guard, systemDial } from '#net';
import { startMailServer } from '#test/mail-server';
import { imapApp, MAIL_PRESETS, type MailAccount, MailSettings, presetFor } from '../index.ts';
import { connect } from '../testing/client.ts';
import { ImapMailbox } from './imap-mailbox.ts';

const server = await startMailServer();
afterAll(() => server.close());
const dial: Dial = (_, port, signal) => systemDial('127.0.0.1', port, signal);
const network = { dial, resolve: async () => ['127.0.0.1'], privateHosts: server.privateHosts };
const guard = new Guard({ ...network, extraCa: server.ca });
const account = (address: string, security?: 'tls' | 'starttls'): MailAccount => ({
  ...server.settings(address, security),
  password: async () => server.password,
});
const letter = { to: ['colleague@example.com'], subject: 'Hello', text: 'Hi' };

let mailboxes = 0;
async function newMailbox() {
  const address = `owner${++mailboxes}@example.com`;
  const app = imapApp(account(address), guard);
  const { call } = await connect(app);
  const find = async (query = {}) => (await call('search_mail', query)).messages;
  const deliver = (mail: object, folder?: string) => server.deliver(address, { text: 'x', ...mail }, folder);
  return { address, app, call, find, deliver };
}

test.each(['tls', 'starttls'] as const)(
  'check signs in over %s, and names what is wrong',
  async (security) => {
    const good = account('owner@example.com', security);
    const check = (changes: Partial<MailAccount>, through = guard) =>
      imapApp({ ...good, ...changes }, through).check();
    await check({});
    await expect(check({ password: async () => 'wrong' })).rejects.toMatchObject({
      code: 'sign_in_required',
      message: expect.stringContaining('IMAP'),
    });
    await expect(check({}, new Guard(network))).rejects.toMatchObject({ code: 'tls_untrusted' });
    await expect(check({}, guard.with({}))).rejects.toMatchObject({ code: 'private_address' });
    for (const protocol of ['imap', 'smtp'] as const) {
      const misnamed = { [protocol]: { ...good[protocol], host: 'other.internal' } };
      await expect(check(misnamed)).rejects.toMatchObject({ code: 'private_address' });
      await expect(check(misnamed, guard.with({ allowPrivate: true }))).rejects.toMatchObject({
        code: 'tls_wrong_host',
      });
    }
  },
);

test('the password never goes to a server that offers no TLS', async () => {
  const heard: string[] = [];
  const plainImap = createServer((socket) => {
    socket.on('error', () => {}).write('* OK [CAPABILITY IMAP4rev1 AUTH=PLAIN] ready\r\n');
    socket.on(
      'data',
      (line) => heard.push(String(line)) && socket.write(`${String(line).split(' ')[0]} OK\r\n`),
    );
  }).listen(0, '127.0.0.1');
  await once(plainImap, 'listening');
  onTestFinished(() => void plainImap.close());
  const ports = {
    imap: (plainImap.address() as AddressInfo).port,
    smtp: await server.startSmtp({
      disabledCommands: ['STARTTLS'],
      allowInsecureAuth: true,
      onAuth: () => void heard.push('AUTH'),
    }),
  };
  for (const [protocol, port] of Object.entries(ports)) {
    const plain = {
      ...account('owner@example.com'),
      [protocol]: { host: '127.0.0.1', port, security: 'starttls' },
    };
    await expect(imapApp(plain, guard.with({ allowPrivate: true })).check()).rejects.toMatchObject({
      code: 'tls_failed',
    });
  }
  expect(heard.join()).not.toMatch(/LOGIN|AUTH/);
});

test('searches, pages and reads without marking anything as read', async () => {
  const { call, find, deliver } = await newMailbox();
  await deliver({
    subject: 'Grüße',
    text: 'See the list',
    attachments: [{ filename: 'list.csv', content: 'a,b' }],
  });
  await deliver({ subject: 'Second' });
  const first = await call('search_mail', { limit: 1 });
  await deliver({ subject: 'Arrives between pages' });
  const [older] = await find({ limit: 1, page_token: first.next_page_token });
  expect([first.messages[0].subject, older.subject]).toEqual(['Second', 'Grüße']);
  expect(await call('read_message', { message_id: older.id })).toMatchObject({ text: 'See the list' });
  expect(await call('read_attachment', { message_id: older.id, index: 0 })).toBe('a,b');
  expect(await find({ subject: 'Grüße', unread: true, since: '2020-01-01' })).toEqual([older]);
  expect(await find({ text: '" OR ALL' })).toEqual([]);
});

test('a reply hides Bcc, is filed as sent, and joins the conversation', async () => {
  const { app, call, find, deliver } = await newMailbox();
  await deliver({ subject: 'Lunch', text: 'Noon?', replyTo: 'stranger@example.com' });
  const [{ id: message_id }] = await find();
  await call('create_draft', {
    reply_to_message_id: message_id,
    to: ['stranger@example.com'],
    text: 'Unsent',
  });
  expect(
    await call('reply', { message_id, to: ['joanna@example.com'], bcc: ['work@example.com'], text: 'Yes' }),
  ).toEqual({ sent: true });

  expect(server.sent.at(-1)).toEqual({
    to: ['joanna@example.com', 'work@example.com'],
    raw: expect.not.stringMatching(/work@|stranger@/),
  });
  expect((await call('read_thread', { message_id })).messages).toMatchObject([
    { text: 'Noon?' },
    { subject: 'Re: Lunch', text: 'Yes' },
  ]);
  expect(await find({ folder: 'drafts' })).toMatchObject([{ subject: 'Re: Lunch' }]);

  await deliver({ to: 'stranger@example.com', headers: { 'Auto-Submitted': 'auto-replied' } }, 'Sent');
  const known = await Promise.all(
    ['JOANNA', 'work', 'anna', 'stranger'].map((name) => app.hasWrittenTo(`${name}@example.com`)),
  );
  expect(known).toEqual([true, true, false, false]);
});

test('says who was refused, and does not repeat a mail that was not confirmed', async () => {
  const { call } = await newMailbox();
  const send = (...to: string[]) => call('send_mail', { ...letter, to });
  server.sent.length = 0;
  expect(await send('colleague@example.com', 'unknown@example.com')).toMatchObject({
    refused_recipients: ['unknown@example.com'],
  });
  await expect(send('unknown@example.com')).rejects.toMatchObject({ code: 'mail_refused' });
  await expect(send('busy@example.com')).rejects.toMatchObject({ code: 'mail_unavailable' });
  await expect(send('hangup@example.com')).rejects.toMatchObject({ code: 'outcome_unknown' });
  expect(server.sent.map(({ to }) => to)).toEqual([['colleague@example.com'], ['hangup@example.com']]);
});

test("a provider can want the address's first part as the IMAP user name", async () => {
  await server.deliver('short', { subject: 'Found', text: 'x' });
  const { call } = await connect(imapApp({ ...account('short@example.com'), shortImapName: true }, guard));
  expect((await call('search_mail')).messages).toMatchObject([{ subject: 'Found' }]);
});

test('a connection that is lost is no refusal, and during a change leaves its outcome unknown', async () => {
  const { address } = await newMailbox();
  const cutOff = (work: (mailbox: ImapMailbox) => Promise<unknown>) =>
    new ImapMailbox(account(address), guard, new AbortController().signal).use(async (mailbox) => {
      const imap = await mailbox.imap();
      await imap.folders();
      imap.client.close();
      return work(mailbox);
    });
  await expect(cutOff((mailbox) => mailbox.source('1.1.INBOX'))).rejects.toMatchObject({
    code: 'connection_lost',
  });
  const draft = { ...letter, cc: [], bcc: [], attachments: [] };
  await expect(cutOff((mailbox) => mailbox.saveDraft(draft))).rejects.toMatchObject({
    code: 'outcome_unknown',
  });
});

test('labels, archives and moves back, but neither deletes nor forges sent mail', async () => {
  const { call, find, deliver } = await newMailbox();
  await deliver({ subject: 'Receipt' });
  const message_ids = [(await find())[0].id];
  await call('label_mail', { message_ids, add: ['STARRED', 'tax'], remove: ['UNREAD'] });
  await expect(call('label_mail', { message_ids, add: ['\\Deleted'] })).rejects.toMatchObject({
    code: 'invalid_label',
  });
  for (const folder of ['Sent', 'trash']) {
    await expect(call('move_mail', { message_ids, folder })).rejects.toMatchObject({
      code: 'protected_folder',
    });
  }
  const { moved } = await call('archive_mail', { message_ids });
  expect(await find()).toEqual([]);
  await expect(call('read_message', { message_id: message_ids[0] })).rejects.toMatchObject({
    code: 'stale_id',
  });
  await call('move_mail', { message_ids: [moved[0].id], folder: 'inbox' });
  expect(await find({ label: 'tax' })).toMatchObject([{ subject: 'Receipt', labels: ['STARRED', 'tax'] }]);
});

test('new mail is reported once, and found again after the inbox is renumbered', async () => {
  const { address, app, call, deliver } = await newMailbox();
  const old = 'Subject: Old\r\n\r\nx';
  await server.asOwner(address, (client) =>
    client.append('INBOX', old, [], new Date(Date.now() - 3_600_000)),
  );
  const start = await app.newMailSince();
  expect((await app.newMailSince(start.cursor)).messages).toEqual([]);
  await deliver({ subject: 'New' });
  await deliver({ subject: 'To myself', from: address });
  const next = await app.newMailSince(start.cursor);
  expect(next.messages).toMatchObject([{ subject: 'New' }]);
  expect((await app.newMailSince(next.cursor)).messages).toEqual([]);

  // A cursor and an id from before a renumbering differ from today's in their UIDVALIDITY.
  const recovered = await app.newMailSince(start.cursor.replace(/:\d+\.\d+/, ':7.900'));
  expect(recovered).toMatchObject({ resynced: true, messages: [{ subject: 'New' }] });
  expect((await app.newMailSince(recovered.cursor)).messages).toEqual([]);
  await expect(call('read_message', { message_id: '1.7.INBOX' })).rejects.toMatchObject({ code: 'stale_id' });
});

test('every preset makes valid settings', () => {
  expect(presetFor(' Owner@GMail.com ')?.id).toBe('gmail');
  for (const { settings } of MAIL_PRESETS)
    expect(MailSettings.safeParse({ address: 'owner@example.com', ...settings }).error).toBeUndefined();
});
