import { beforeEach, expect, test } from 'vitest';
import { gmailApp, GOOGLE_SCOPES, googleAddress, googleOAuth, TOOL_FACTS } from '../index.ts';
import { parseMail } from '../mail/mime.ts';
import { googleWorld, OWNER, scope } from '../testing/google.ts';

const { google, guard, signIn, sent } = await googleWorld();
const { app, call, raw, tools } = await signIn(gmailApp, GOOGLE_SCOPES.gmail);
const find = async (query: string) => (await call('search_mail', { query })).messages;
const letter = { to: ['colleague@example.com'], subject: 'Hello', text: 'Hi' };
const SEND = /messages\/send$/;
const PDF = `%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 38>>stream
BT /F 12 Tf 9 9 Td (Total 42 EUR) Tj ET
endstream endobj
trailer<</Root 1 0 R>>`;

beforeEach(() => void google.requests.splice(0));

test('finds a mail, and reads its HTML and its attachments', async () => {
  const attachments = [
    { filename: 'invoice.pdf', content: PDF },
    { filename: 'broken.pdf', content: '%PDF-nothing' },
    { filename: 'long.txt', content: `${'x'.repeat(19_999)}😀 end` },
  ];
  const id = await google.deliver(OWNER, {
    subject: 'Invoice',
    html: '<style>p{}</style><p>Grüße &amp; <b>thanks</b></p>',
    attachments,
  });
  expect(await find('subject:Invoice')).toMatchObject([
    { id, from: 'colleague@example.com', labels: ['INBOX', 'UNREAD'] },
  ]);
  expect((await call('read_thread', { message_id: id })).messages).toMatchObject([
    { text: 'Grüße & thanks', attachments: [{ index: 0, name: 'invoice.pdf' }, {}, {}] },
  ]);
  expect(await call('read_attachment', { message_id: id, index: 0 })).toBe('Total 42 EUR');
  expect((await raw('read_attachment', { message_id: id, index: 1 })).content[0].resource.blob).toBe(
    btoa('%PDF-nothing'),
  );
  expect(await call('read_attachment', { message_id: id, index: 2 })).toContain(
    'Call again with offset 19999',
  );
  expect(await call('read_attachment', { message_id: id, index: 2, offset: 19_999 })).toBe('😀 end');
});

test('pages through a search', async () => {
  for (const n of [1, 2, 3]) await google.deliver(OWNER, { subject: `Paged ${n}`, text: 'x' });
  const first = await call('search_mail', { query: 'subject:Paged', limit: 2 });
  const second = await call('search_mail', {
    query: 'subject:Paged',
    limit: 2,
    page_token: first.next_page_token,
  });
  expect([...first.messages, ...second.messages].map(({ subject }) => String(subject)).sort()).toEqual([
    'Paged 1',
    'Paged 2',
    'Paged 3',
  ]);
  expect(second.next_page_token).toBeUndefined();
});

test('a reply joins the conversation, and goes only to the addresses in its arguments', async () => {
  const original = {
    subject: 'Café',
    text: 'Noon?',
    replyTo: 'stranger@example.com',
    cc: 'stranger@example.com',
    messageId: '<lunch@example.com>',
  };
  const args = {
    message_id: await google.deliver(OWNER, original),
    to: ['Colleague@example.com'],
    bcc: ['work@example.com'],
    text: 'Yes',
  };
  expect(await app.recipientsOf('reply', args)).toEqual(['colleague@example.com', 'work@example.com']);
  await call('reply', args);

  const source = Buffer.from(JSON.parse(sent(SEND)[0]!.body).raw, 'base64url');
  expect(String(source)).not.toContain('stranger');
  expect(await parseMail(source)).toMatchObject({
    subject: 'Re: Café',
    inReplyTo: '<lunch@example.com>',
    bcc: [{ address: 'work@example.com' }],
  });
  await call('create_draft', { reply_to_message_id: args.message_id, to: args.to, text: 'Unsent' });
  const { messages } = await call('read_thread', { message_id: args.message_id });
  expect(messages.map(({ text }: any) => text).sort()).toEqual(['Noon?', 'Yes']);
  expect(await find('in:draft')).toHaveLength(1);
});

test.each([
  { to: ['colleague@example.com, stranger@example.com'] },
  { to: ['"colleague@example.com" <stranger@example.com>'] },
  { subject: 'Hi\r\nBcc: stranger@example.com' },
  { attachments: [{ name: 'notes', path: 'package.json' }] },
])('refuses %j', async (trick) => {
  await expect(call('send_mail', { ...letter, ...trick })).rejects.toThrow(/validation/i);
  expect(sent(SEND)).toEqual([]);
});

test('only a mail that was really written to that very address counts', async () => {
  await call('send_mail', { ...letter, to: ['joanna@example.com'] });
  await google.deliver(OWNER, { from: 'stranger@example.com', text: 'x' });
  await call('create_draft', { ...letter, to: ['stranger@example.com'] });
  expect(await app.hasWrittenTo('Joanna@example.com')).toBe(true);
  for (const address of ['anna@example.com', 'stranger@example.com', 'x OR joanna@example.com']) {
    expect(await app.hasWrittenTo(address)).toBe(false);
  }
});

test('labels and archives, and cannot delete', async () => {
  const message_ids = [await google.deliver(OWNER, { subject: 'Receipt', text: 'x' })];
  await call('label_mail', { message_ids, add: ['Tax 2027'], remove: ['unread'] });
  await call('archive_mail', { message_ids });
  await expect(call('label_mail', { message_ids, add: ['trash'] })).rejects.toMatchObject({
    code: 'protected_label',
  });
  expect(await find('subject:Receipt')).toMatchObject([{ labels: ['Tax 2027'] }]);
});

test('new mail is reported once, in batches, and found again when the cursor has expired', async () => {
  const start = await app.newMailSince();
  expect(start.messages).toEqual([]);
  const ids = [];
  for (let n = 0; n < 51; n++) ids.push(await google.deliver(OWNER, { subject: `New ${n}`, text: 'x' }));
  await google.deliver(OWNER, { subject: 'To myself', text: 'x' }, ['INBOX', 'SENT']);
  const first = await app.newMailSince(start.cursor);
  const second = await app.newMailSince(first.cursor);
  expect([first, second].map(({ messages }) => messages.map(({ id }) => id))).toEqual([
    ids.slice(0, 50),
    ids.slice(50),
  ]);
  expect((await app.newMailSince(second.cursor)).messages).toEqual([]);

  const late = await google.deliver(OWNER, { subject: 'Late', text: 'x', date: new Date(Date.now() + 5000) });
  google.fail({ on: /history$/, status: 404, reason: 'notFound' });
  const recovered = await app.newMailSince(second.cursor);
  expect([recovered.resynced, recovered.messages.at(-1)?.id]).toEqual([true, late]);
  expect((await app.newMailSince(recovered.cursor)).messages).toEqual([]);
});

test.each([503, 'drop'] as const)(
  'a send that ends in %s is not repeated, while a read is',
  async (status) => {
    google.fail({ on: SEND, status, afterRunning: true });
    await expect(call('send_mail', letter)).rejects.toMatchObject({ code: 'outcome_unknown' });
    expect(sent(SEND)).toHaveLength(1);
    google.fail({ on: /labels$/, status, times: 2 });
    expect(await call('list_labels')).toContain('INBOX');
  },
);

test('a rate limit is waited out, a long one and a used-up quota are reported', async () => {
  google.fail({ on: SEND, status: 403, reason: 'userRateLimitExceeded', times: 2 });
  expect(await call('send_mail', letter)).toMatchObject({ sent: true });
  google.fail({ on: SEND, status: 429, headers: { 'retry-after': '3600' } });
  await expect(call('send_mail', letter)).rejects.toThrow('in 3600 seconds');
  google.fail({ on: SEND, status: 403, reason: 'dailyLimitExceeded' });
  await expect(call('send_mail', letter)).rejects.toMatchObject({ code: 'quota_exceeded' });
  const message = `User-rate limit exceeded.  Retry after ${new Date(Date.now() + 7200_000).toISOString()} (Mail sending)`;
  google.fail({ on: SEND, status: 429, reason: 'rateLimitExceeded', message });
  await expect(call('send_mail', letter)).rejects.toThrow(/in 7\d{3} seconds/);
  expect(sent(SEND)).toHaveLength(6);
});

test('a refused token is replaced once', async () => {
  const fresh = google.token(OWNER, GOOGLE_SCOPES.gmail);
  const renewing = await signIn(gmailApp, GOOGLE_SCOPES.gmail, {
    accessToken: async (refused) => (refused === 'old' ? fresh : 'old'),
  });
  expect(await renewing.call('list_labels')).toContain('INBOX');
  const dead = await signIn(gmailApp, GOOGLE_SCOPES.gmail, { accessToken: async () => 'old' });
  await expect(dead.call('list_labels')).rejects.toMatchObject({ code: 'sign_in_required' });
});

test('offers only the tools that the granted scopes allow, each labelled by its effect', async () => {
  const names = async (...scopes: string[]) =>
    (await (await signIn(gmailApp, scopes)).tools()).map(({ name }) => name);
  const readOnly = (await tools())
    .filter(({ annotations }) => annotations?.readOnlyHint)
    .map(({ name }) => name);
  expect(readOnly).toEqual(['search_mail', 'read_thread', 'read_message', 'read_attachment', 'list_labels']);
  expect(await names(scope('gmail.readonly'))).toEqual(readOnly);
  expect(await names(scope('gmail.send'))).toEqual(['send_mail']);
  expect(await names('openid')).toEqual([]);
  const reversible = Object.entries(TOOL_FACTS.gmail).filter(([, { effect }]) => effect === 'reversible');
  expect(reversible.map(([name]) => name)).toEqual(['create_draft', 'label_mail', 'archive_mail']);
});

test("signs in, refreshes and revokes at the exported endpoints, and learns the account's address", async () => {
  const oauth = googleOAuth(google.url);
  const post = (url: string, form: object) =>
    fetch(url, { method: 'POST', body: new URLSearchParams({ ...form }), redirect: 'manual' });
  const client = {
    client_id: google.client.id,
    client_secret: google.client.secret,
    redirect_uri: `${google.url}/back`,
  };
  const query = new URLSearchParams({
    ...oauth.authorizationParameters,
    redirect_uri: client.redirect_uri,
    scope: 'email',
  });
  expect(await (await fetch(`${oauth.authorizationEndpoint}?${query}`)).text()).toMatch(
    /work@example.com.*access_denied/s,
  );
  const consent = await post(`${oauth.authorizationEndpoint}/callback`, {
    ...client,
    email: 'work@example.com',
    scope: 'email',
  });
  const code = new URL(consent.headers.get('location')!).searchParams.get('code');
  const { refresh_token }: any = await (
    await post(oauth.tokenEndpoint, { ...client, grant_type: 'authorization_code', code })
  ).json();
  const { access_token }: any = await (
    await post(oauth.tokenEndpoint, { ...client, grant_type: 'refresh_token', refresh_token })
  ).json();

  const account = { accessToken: async () => access_token, scopes: [], rootUrl: google.url };
  expect(await googleAddress(account, guard)).toBe('work@example.com');
  await post(oauth.revocationEndpoint, { token: refresh_token });
  await expect(googleAddress(account, guard)).rejects.toMatchObject({ code: 'sign_in_required' });
});

test('spam and the trash are searched only when the query names them', async () => {
  for (const query of ['in:spam invoice', '-in:spam invoice']) await find(query);
  expect(sent(/^GET .*messages$/).map(({ query }) => query.includeSpamTrash)).toEqual(['true', undefined]);
});
