import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Api, createApi, createSessionApi, dataOf } from '#api-client';
import { freePort } from '#local-services';
import { invite, newAccount, type Person, signUp, tokenIn } from '#test/accounts';
import { createTestCa } from '#test/certificates';
import { type Cluster, startCluster } from '#test/cluster';
import { type Outbox, startOutbox } from '#test/outbox';

const NEW_PASSWORD = 'a different password';

let cluster: Cluster;
let mail: Outbox;
let setupUrl: string;
/** A second API of the same installation: HTTPS in front, by invitation, with no mail and a low limit. */
let secondUrl: string;

beforeAll(async () => {
  mail = await startOutbox();
  cluster = await startCluster({ workers: 0, env: { ...mail.env, ROOST_TRUSTED_PROXIES: 'loopback' } });
  setupUrl = cluster.api.ready.setupUrl!;
  const port = await freePort();
  secondUrl = `http://127.0.0.1:${port}`;
  await cluster.startApi({
    ROOST_PORT: String(port),
    ROOST_PUBLIC_URL: 'https://roost.example.com',
    ROOST_SIGNUP: '',
    ROOST_SMTP_URL: '',
    ROOST_ATTEMPTS_PER_ADDRESS: '20',
  });
});
afterAll(() => Promise.all([cluster?.close(), mail?.close()]));

const browser = (url = cluster.url) => createSessionApi(url);
const me = (api: Api) => dataOf(api.GET('/api/me'));
const codeOf = (reply: Promise<unknown>) =>
  reply.then(
    () => 'ok',
    (error) => error.code,
  );
const from = (address: string) => ({ 'x-forwarded-for': address });
const signIn = (api: Api, { email, password }: Pick<Person, 'email' | 'password'>, headers = {}) =>
  api.POST('/api/auth/sign-in', { body: { email, password }, headers });
const reset = (link: string, api = browser()) =>
  api.POST('/api/auth/reset-password', { body: { token: tokenIn(link), password: NEW_PASSWORD } });

async function signedIn(person: Person) {
  const api = browser();
  await signIn(api, person);
  return api;
}

describe('getting an account', () => {
  test('open sign-up works before there is an operator, and makes none', async () => {
    const owner = await signUp(cluster.url, 'owner');
    expect(await me(owner.api)).toMatchObject({
      user: { isOperator: false },
      workspaces: [{ role: 'admin' }],
    });
    expect(await dataOf(browser().GET('/api/installation'))).toEqual({
      needsSetup: true,
      signup: 'open',
      mailAvailable: true,
    });
  });

  test('the set-up link makes one operator, however many use it at once and on whichever API', async () => {
    expect(setupUrl).toMatch(new RegExp(`^${cluster.url}/setup#[\\w-]{43}$`));
    const setUp = (url: string, token = tokenIn(setupUrl)) =>
      codeOf(browser(url).POST('/api/auth/setup', { body: { ...newAccount('operator'), token } }));
    expect(await setUp(cluster.url, 'guess')).toBe('link_invalid');

    const outcomes = await Promise.all(
      [cluster.url, secondUrl, cluster.url, secondUrl].map((url) => setUp(url)),
    );
    expect(outcomes.sort((a, b) => a.localeCompare(b))).toEqual([...Array(3).fill('already_set_up'), 'ok']);
    expect(await cluster.sql('SELECT id FROM users WHERE is_operator')).toHaveLength(1);
    expect(await dataOf(browser(secondUrl).GET('/api/installation'))).toEqual({
      needsSetup: false,
      signup: 'invite',
      mailAvailable: false,
    });
    expect(cluster.log()).not.toContain(tokenIn(setupUrl));
  });

  test('by default it takes an invitation, and a made-up one tells nothing', async () => {
    const admin = await signUp(cluster.url, 'admin');
    const account = newAccount('colleague');
    const send = (more: object) =>
      codeOf(
        browser(secondUrl).POST('/api/auth/sign-up', {
          body: { ...account, ...more },
          headers: from('192.0.2.1'),
        }),
      );
    expect(await send({})).toBe('invitation_needed');
    expect(await send({ email: admin.email, invitation: 'guess' })).toBe('link_invalid');

    const { url, mailed } = await invite(admin, account.email);
    expect(mailed).toBe(true);
    expect(mail.mailTo(account.email)).toMatchObject([{ text: expect.stringContaining(url) }]);
    expect(await send({ invitation: tokenIn(url) })).toBe('ok');
  });

  test('an invitation that cannot be mailed still gives its link', async () => {
    const invitation = await invite(await signUp(cluster.url, 'admin'), 'bounce@example.com');
    expect(invitation).toMatchObject({ mailed: false, url: expect.stringContaining('/invite#') });
  });

  test('an address and a password mean the same however they are typed', async () => {
    const { email } = newAccount('owner');
    const create = (body: Pick<Person, 'email' | 'password'>) =>
      codeOf(browser().POST('/api/auth/sign-up', { body }));
    expect(await create({ email, password: 'too short' })).toBe('invalid_request');
    expect(
      await create({ email: ` ${email.toUpperCase()} `, password: 'crème brûlée'.normalize('NFD') }),
    ).toBe('ok');
    expect(await create({ email, password: NEW_PASSWORD })).toBe('email_unavailable');
    expect(
      await codeOf(signIn(browser(), { email: `${email.toUpperCase()} `, password: 'crème brûlée' })),
    ).toBe('ok');
  });
});

describe('sessions', () => {
  test('the cookie is hidden from scripts and named after the port, and no secret is stored', async () => {
    const owner = await signUp(cluster.url, 'owner');
    const cookieAt = async (url: string) =>
      (await signIn(browser(url), owner, from('192.0.2.2'))).response.headers.getSetCookie()[0];
    const [local, secure] = [await cookieAt(cluster.url), await cookieAt(secondUrl)];
    expect(local).toMatch(
      new RegExp(`^roost_session_${new URL(cluster.url).port}=.*; HttpOnly; SameSite=Lax$`),
    );
    expect(secure).toMatch(/^roost_session=.*; HttpOnly; Secure; SameSite=Lax$/);

    const session = /=([^;]+)/.exec(local)![1];
    const stored = JSON.stringify(
      await cluster.sql('SELECT * FROM credentials JOIN passwords USING (user_id)'),
    );
    expect(stored).toContain('$argon2id$');
    for (const secret of [session, owner.token, owner.password])
      expect(stored + cluster.log()).not.toContain(secret);
    expect(await codeOf(me(createApi({ baseUrl: cluster.url, token: session })))).toBe('unauthenticated');
  });

  test.for([
    [{ 'x-roost-client': '' }, 'cross_site_request'],
    [{ 'sec-fetch-site': 'cross-site' }, 'cross_site_request'],
    [{ 'sec-fetch-site': 'same-site' }, 'cross_site_request'],
    [{ origin: 'http://127.0.0.1:1' }, 'cross_site_request'],
    [{ origin: 'null' }, 'cross_site_request'],
    [{ 'sec-fetch-site': 'same-origin' }, 'ok'],
  ] as const)('with %j, signing in, writing and signing out give %s', async ([headers, code]) => {
    const owner = await signUp(cluster.url, 'owner');
    const api = await signedIn(owner);
    expect(await codeOf(signIn(browser(), owner, headers))).toBe(code);
    expect(await codeOf(api.PATCH('/api/me', { body: { name: 'Changed' }, headers }))).toBe(code);
    expect(await codeOf(api.POST('/api/auth/sign-out', { headers }))).toBe(code);
  });

  test('signing out ends the session on the server', async () => {
    const api = browser();
    const { response } = await signIn(api, await signUp(cluster.url, 'owner'), { origin: cluster.url });
    const copy = createApi({
      baseUrl: cluster.url,
      headers: { cookie: response.headers.getSetCookie()[0].split(';')[0] },
    });
    expect(await codeOf(me(copy))).toBe('ok');
    await api.POST('/api/auth/sign-out');
    expect(await codeOf(me(copy))).toBe('unauthenticated');
  });

  test('a deactivated person is locked out at once', async () => {
    const owner = await signUp(cluster.url, 'owner');
    const api = await signedIn(owner);
    await cluster.sql('UPDATE users SET deactivated_at = now() WHERE id = $1', [owner.id]);
    expect(await codeOf(me(api))).toBe('unauthenticated');
    expect(await codeOf(me(owner.api))).toBe('unauthenticated');
    expect(await codeOf(signIn(browser(), owner))).toBe('wrong_credentials');
  });
});

describe('passwords', () => {
  test('a change needs the old one, and ends the other sessions', async () => {
    const owner = await signUp(cluster.url, 'owner');
    const [here, elsewhere] = [await signedIn(owner), await signedIn(owner)];
    const change = (currentPassword: string) =>
      codeOf(here.PUT('/api/me/password', { body: { currentPassword, newPassword: NEW_PASSWORD } }));
    expect(await change('a guess')).toBe('wrong_password');
    expect(await change(owner.password)).toBe('ok');
    expect(await Promise.all([here, elsewhere, owner.api].map((api) => codeOf(me(api))))).toEqual([
      'ok',
      'unauthenticated',
      'ok',
    ]);
    expect(await codeOf(signIn(browser(), owner))).toBe('wrong_credentials');
    expect(await codeOf(signIn(browser(), { ...owner, password: NEW_PASSWORD }))).toBe('ok');
  });

  test('a mailed link works once, ends every session and token, and lifts a lock-out', async () => {
    const owner = await signUp(cluster.url, 'owner');
    const elsewhere = await signedIn(owner);
    await Promise.all(
      Array.from({ length: 10 }, () => codeOf(signIn(browser(), { ...owner, password: 'a guess' }))),
    );
    expect(await codeOf(signIn(browser(), owner))).toBe('too_many_attempts');

    for (const email of ['nobody@example.com', owner.email]) {
      expect((await browser().POST('/api/auth/forgot-password', { body: { email } })).response.status).toBe(
        204,
      );
    }
    await expect.poll(() => mail.mailTo(owner.email)).toHaveLength(1);
    expect(mail.mailTo('nobody@example.com')).toEqual([]);
    const [link] = /http\S+/.exec(mail.mailTo(owner.email)[0].text)!;
    expect(await codeOf(reset(link.slice(0, -1)))).toBe('link_invalid');

    const outcomes = await Promise.all([codeOf(reset(link)), codeOf(reset(link))]);
    expect(new Set(outcomes)).toEqual(new Set(['ok', 'link_invalid']));
    expect(await codeOf(me(elsewhere))).toBe('unauthenticated');
    expect(await codeOf(me(owner.api))).toBe('unauthenticated');
    expect(await codeOf(signIn(browser(), { ...owner, password: NEW_PASSWORD }))).toBe('ok');
  });

  test('someone who keeps signing in with the old password is out after a change', async () => {
    const owner = await signUp(cluster.url, 'owner');
    const keepSigningIn = async () => {
      while ((await codeOf(signIn(browser(), owner))) === 'ok');
    };
    const intruders = [1, 2, 3, 4].map(keepSigningIn);
    const sessions = () =>
      cluster.sql(`SELECT id FROM credentials WHERE user_id = $1 AND kind = 'session'`, [owner.id]);
    await expect.poll(async () => (await sessions()).length).toBeGreaterThan(12);
    await owner.api.PUT('/api/me/password', {
      body: { currentPassword: owner.password, newPassword: NEW_PASSWORD },
    });
    await Promise.all(intruders);
    expect(await sessions()).toEqual([]);
  });

  test('without mail, the reply says whom to ask', async () => {
    await expect(
      browser(secondUrl).POST('/api/auth/forgot-password', { body: { email: 'owner@example.com' } }),
    ).rejects.toMatchObject({ code: 'mail_unavailable', fix: expect.stringContaining('operator') });
  });
});

describe('limits', () => {
  const count = (codes: string[], code: string) => codes.filter((other) => other === code).length;
  const times = (length: number, attempt: (index: number) => Promise<unknown>) =>
    Promise.all(Array.from({ length }, (_, index) => codeOf(attempt(index))));

  test("APIs share an account's allowance, which is the same for an account that does not exist", async () => {
    const owner = await signUp(cluster.url, 'owner');
    for (const [email, address] of [
      [owner.email, '192.0.2.3'],
      [newAccount('nobody').email, '192.0.2.4'],
    ]) {
      const codes = await times(14, (index) =>
        signIn(browser(index % 2 ? cluster.url : secondUrl), { email, password: 'a guess' }, from(address)),
      );
      expect([count(codes, 'wrong_credentials'), count(codes, 'too_many_attempts')]).toEqual([10, 4]);
    }
    await expect(signIn(browser(), owner, from('192.0.2.3'))).rejects.toMatchObject({
      retryAfterSeconds: expect.any(Number),
    });
    expect(await codeOf(signIn(browser(), owner, from('192.0.2.5')))).toBe('ok');
  });

  test('right passwords use up nothing', async () => {
    const owner = await signUp(cluster.url, 'owner');
    for (let turn = 0; turn < 12; turn++) expect(await codeOf(signIn(browser(), owner))).toBe('ok');
  });

  test('one network cannot try many accounts', async () => {
    const codes = await times(22, (index) =>
      signIn(browser(secondUrl), newAccount('nobody'), from(`2001:db8::${index + 1}`)),
    );
    expect(count(codes, 'too_many_attempts')).toBe(2);
  });

  test('many addresses cannot flood one account with resets', async () => {
    const body = { email: newAccount('nobody').email };
    const codes = await times(52, (index) =>
      browser().POST('/api/auth/forgot-password', { body, headers: from(`198.51.100.${index}`) }),
    );
    expect(count(codes, 'too_many_attempts')).toBe(2);
  });

  test('sign-ups are counted too', async () => {
    const body = newAccount('owner');
    const codes = await times(11, () => browser().POST('/api/auth/sign-up', { body }));
    expect([count(codes, 'ok'), count(codes, 'too_many_attempts')]).toEqual([1, 1]);
  });
});

describe("an API that confirms addresses, through a mail server with the company's CA, and allows few requests", () => {
  let url: string;
  let inbox: Outbox;
  beforeAll(async () => {
    const [ca, port, caFile] = [await createTestCa(), await freePort(), join(cluster.folder, 'ca.pem')];
    writeFileSync(caFile, ca.cert);
    inbox = await startOutbox(await ca.issue());
    url = `http://127.0.0.1:${port}`;
    await cluster.startApi({
      ...inbox.env,
      ROOST_PORT: String(port),
      ROOST_CA_FILE: caFile,
      ROOST_CONFIRM_ADDRESSES: '',
      ROOST_REQUESTS_PER_MINUTE: '3',
    });
  });
  afterAll(() => inbox?.close());

  test('tells only the mailbox whether an address is taken', async () => {
    const [taken, free] = [await signUp(cluster.url, 'owner'), newAccount('newcomer')];
    const send = (email: string, more = {}) =>
      codeOf(browser(url).POST('/api/auth/sign-up', { body: { email, password: NEW_PASSWORD, ...more } }));
    expect([await send(taken.email), await send(free.email)]).toEqual(['code_needed', 'code_needed']);
    expect(inbox.mailTo(taken.email)).toMatchObject([
      { text: expect.stringContaining('an account already') },
    ]);
    const [code] = /\d{8}/.exec(inbox.mailTo(free.email)[0].text)!;
    expect([await send(taken.email, { code }), await send(free.email, { code: '1234' })]).toEqual([
      'wrong_code',
      'wrong_code',
    ]);

    const probe = await invite(await signUp(cluster.url, 'stranger'), taken.email);
    expect(await send(taken.email, { invitation: tokenIn(probe.url) })).toBe('code_needed');
    expect(await send(free.email, { code })).toBe('ok');
  });

  test('refuses a workspace past its share, which neither a stranger nor a neighbour uses up', async () => {
    const [busy, neighbour] = [await signUp(cluster.url, 'busy'), await signUp(cluster.url, 'neighbour')];
    const listBots = ({ token }: Person, { workspaceId }: Person) =>
      codeOf(
        createApi({ baseUrl: url, token }).GET('/api/workspaces/{workspaceId}/bots', {
          params: { path: { workspaceId } },
        }),
      );
    const burst = (person: Person, of: Person) => Promise.all([1, 2, 3, 4].map(() => listBots(person, of)));
    expect(await burst(busy, neighbour)).toEqual(Array(4).fill('not_found'));
    expect((await burst(busy, busy)).sort((a, b) => a.localeCompare(b))).toEqual([
      'ok',
      'ok',
      'ok',
      'too_many_requests',
    ]);
    expect(await listBots(neighbour, neighbour)).toBe('ok');
  });
});
