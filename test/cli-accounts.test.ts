import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createSessionApi } from '#api-client';
import { newAccount, signUp } from '#test/accounts';
import { cliFor } from '#test/cli';
import { type Cluster, startCluster } from '#test/cluster';
import { secondFactorStories } from './second-factor-stories.ts';

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster({ workers: 0 });
});
afterAll(() => cluster?.close());

const failure = (text: string) => ({ code: 1, stdout: '', stderr: expect.stringContaining(text) });
const logIn = (cli: ReturnType<typeof cliFor>, url: string, { email, password }, ...flags: string[]) =>
  cli.run(['login', url, '--email', email, '--password-stdin', ...flags], { input: `${password}\r\n` });

test('logging in stores a private token, and logging out revokes it', async () => {
  const [cli, account] = [cliFor(cluster), newAccount('owner')];
  const file = join(cli.configDir, 'login.json');
  expect(await cli.run(['bots', 'list'])).toMatchObject(failure('roost login'));
  expect(await logIn(cli, cluster.url, account)).toMatchObject(failure('the password is wrong'));
  expect(await logIn(cli, `${new URL(cluster.url).host}/`, account, '--signup')).toMatchObject({ code: 0 });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  await createSessionApi(cluster.url).POST('/api/auth/sign-in', {
    body: { email: account.email, password: account.password },
  });

  const elsewhere = { env: { ROOST_URL: cluster.url.replace('127.0.0.1', 'localhost') } };
  expect(await cli.run(['whoami'], elsewhere)).toMatchObject(failure('not logged in to http://localhost'));
  const script = cliFor(cluster, JSON.parse(readFileSync(file, 'utf8')));
  expect(await script.json(['whoami'])).toMatchObject({ email: account.email });
  await cli.run(['logout']);
  expect(await script.run(['whoami'])).toMatchObject(failure('revoked'));
});

test('an admin invites a colleague, who works in two workspaces until removed', async () => {
  const [owner, guest] = [await signUp(cluster.url, 'owner'), await signUp(cluster.url, 'guest')];
  const [admin, colleague] = [cliFor(cluster, owner), cliFor(cluster)];
  const { url } = await admin.json(['members', 'invite', guest.email]);
  expect((await logIn(colleague, url, guest)).stdout).toContain(`"owner's workspace"`);
  expect(await colleague.json(['members', 'list'])).toMatchObject([
    { role: 'admin' },
    { email: guest.email },
  ]);
  await colleague.run(['workspaces', 'use', "GUEST's workspace"]);
  await admin.run(['members', 'remove', guest.email]);
  expect(await colleague.json(['workspaces', 'list'])).toMatchObject([
    { id: guest.workspaceId, current: true },
  ]);
});

test('a narrow token does only what it names', async () => {
  const owner = await signUp(cluster.url, 'owner');
  const cli = cliFor(cluster, owner);
  const issued = await cli.json([
    'tokens',
    'create',
    'Reader',
    '--scope',
    'bots:read, account:read',
    '--days',
    '1',
  ]);
  const script = cliFor(cluster, issued);
  expect(await script.json(['bots', 'list'])).toEqual([]);
  expect(await script.run(['bots', 'create', 'Scout'])).toMatchObject(failure('bots:write'));
  await cli.run(['tokens', 'revoke', 'reader']);
  expect(await cli.json(['tokens', 'list'])).toMatchObject([{ name: 'Tests' }]);
});

test("an operator makes reset links, and their own on Roost's machine with no login", async () => {
  const [cli, operator, owner] = [
    cliFor(cluster),
    newAccount('operator'),
    await signUp(cluster.url, 'owner'),
  ];
  await logIn(cli, cluster.api.ready.setupUrl!, operator);
  const forOwner = await cli.json(['admin', 'reset-link', owner.email]);
  writeFileSync(
    join(cli.configDir, 'secrets.json'),
    JSON.stringify({
      version: 1,
      masterKey: cluster.env.ROOST_MASTER_KEY,
      postgresAdminPassword: '',
      postgresPassword: '',
    }),
  );
  const flags = ['--local', '--data', cli.configDir, '--port', cluster.env.ROOST_PORT!];
  const forOperator = await cliFor(cluster).json(['admin', 'reset-link', operator.email, ...flags]);

  for (const [{ url }, { email }] of [
    [forOwner, owner],
    [forOperator, operator],
  ]) {
    const input = 'a different password';
    expect(await cliFor(cluster).json(['account', 'reset-password', url], { input })).toMatchObject({
      email,
    });
  }
});

test('a person changes their name and password', async () => {
  const owner = await signUp(cluster.url, 'owner');
  const cli = cliFor(cluster, owner);
  expect(await cli.json(['account', 'rename', 'Keeper'])).toMatchObject({ name: 'Keeper' });
  expect(await cli.json(['workspaces', 'quotas'])).toContainEqual(
    expect.objectContaining({ name: 'bots', used: 0 }),
  );
  const password = 'a sécond password';
  // As Windows PowerShell saves it.
  const input = Buffer.from(`\uFEFF${owner.password}\r\n${password}\r\n`, 'utf16le');
  await cli.json(['account', 'password'], { input });
  await createSessionApi(cluster.url).POST('/api/auth/sign-in', { body: { email: owner.email, password } });

  const { stdout, code } = await cli.run(['account', 'forgot-password', cluster.url, owner.email, '--json']);
  expect([code, JSON.parse(stdout)]).toMatchObject([1, { ok: false, error: { code: 'mail_unavailable' } }]);
});

test.each([
  ['an unknown address', '/api/nothing', {}, 404],
  ['an unknown method', '/api/me', { method: 'DELETE' }, 404],
  ['a broken escape', '/api/workspaces/%E0%A4%A/bots', {}, 400],
  ['a missing file of the reference', '/api/reference/nothing.js', {}, 404],
  ['an endless address', `/api/me?${'a'.repeat(200_000)}`, {}, 431],
  ['broken JSON', '/api/auth/sign-in', { method: 'POST', body: '{' }, 400],
  ['endless JSON', '/api/auth/sign-in', { method: 'POST', body: `"${'a'.repeat(3e6)}"` }, 413],
  ['no credential', '/api/me', {}, 401],
])('%s gets an error with a code and a fix', async (_, path, request, status) => {
  const reply = await fetch(cluster.url + path, {
    ...request,
    headers: { 'content-type': 'application/json' },
  });
  const words = expect.stringMatching(/\w+ \w+/);
  expect([reply.status, await reply.json()]).toEqual([
    status,
    { code: expect.stringMatching(/^[a-z_]+$/), message: words, fix: words },
  ]);
});

secondFactorStories(() => cluster);
