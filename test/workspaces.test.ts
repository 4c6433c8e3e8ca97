import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createApi, createSessionApi, dataOf } from '#api-client';
import type { NewApiToken, Role } from '#contracts/accounts';
import { addColleague, invite, newAccount, type Person, signUp, tokenIn } from '#test/accounts';
import { type Cluster, startCluster } from '#test/cluster';

const MEMBER = '/api/workspaces/{workspaceId}/members/{userId}';

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster({ workers: 0 });
});
afterAll(() => cluster?.close());

type Caller = Pick<Person, 'api'>;
const codeOf = (reply: Promise<unknown>) =>
  reply.then(
    () => 'ok',
    (error) => error.code,
  );
const me = ({ api }: Caller) => dataOf(api.GET('/api/me'));
const paramsOf = ({ workspaceId, id }: Person) => ({ path: { workspaceId, userId: id } });
const accept = ({ api }: Caller, { url }: { url: string }) =>
  api.POST('/api/invitations/accept', { body: { token: tokenIn(url) } });
const leave = (person: Person) =>
  person.api.POST('/api/workspaces/{workspaceId}/leave', { params: paramsOf(person) });
const setRole = (admin: Person, person: Person, role: Role) =>
  admin.api.PATCH(MEMBER, { params: paramsOf(person), body: { role } });
const inHours = (hours: number) => new Date(Date.now() + hours * 3600_000).toISOString();

async function mint({ api }: Caller, wanted: Partial<NewApiToken> = {}) {
  const issued = await dataOf(api.POST('/api/me/tokens', { body: { name: 'Script', ...wanted } }));
  return { ...issued, api: createApi({ baseUrl: cluster.url, token: issued.token }) };
}

describe('API tokens', () => {
  test('one stops working when it is revoked or expires', async () => {
    const owner = await signUp(cluster.url, 'owner');
    const [revoked, expired] = [await mint(owner), await mint(owner, { expiresAt: inHours(1) })];
    expect([await codeOf(me(revoked)), await codeOf(me(expired))]).toEqual(['ok', 'ok']);
    await owner.api.DELETE('/api/me/tokens/{tokenId}', { params: { path: { tokenId: revoked.id } } });
    await cluster.sql(`UPDATE credentials SET expires_at = now() - interval '1 second' WHERE id = $1`, [
      expired.id,
    ]);
    expect([await codeOf(me(revoked)), await codeOf(me(expired))]).toEqual([
      'unauthenticated',
      'unauthenticated',
    ]);
    expect(await codeOf(mint(owner, { expiresAt: inHours(-1) }))).toBe('invalid_expiry');
  });

  test('its use is noted once, not on every request, and it is never shown again', async () => {
    const owner = await signUp(cluster.url, 'owner');
    const token = await mint(owner);
    const listed = async () => (await dataOf(token.api.GET('/api/me/tokens'))).items[0];
    await expect.poll(async () => (await listed()).lastUsedAt).not.toBeNull();
    const first = await listed();
    await me(token);
    expect(await listed()).toEqual(first);
    expect(JSON.stringify(first)).not.toContain(token.token);
  });

  test('one in the address is ignored', async () => {
    const { token } = await signUp(cluster.url, 'owner');
    expect((await fetch(`${cluster.url}/api/me?access_token=${token}`)).status).toBe(401);
  });

  test('one cannot make a broader one', async () => {
    const owner = await signUp(cluster.url, 'owner');
    const other = await dataOf(owner.api.POST('/api/workspaces', { body: { name: 'Other' } }));
    const limits = {
      scopes: ['account:read', 'account:write'],
      workspaceId: owner.workspaceId,
      expiresAt: inHours(1),
    } satisfies Partial<NewApiToken>;
    const narrow = await mint(owner, limits);
    expect(await mint(narrow)).toMatchObject(limits);
    for (const broader of [
      { scopes: ['bots:read' as const] },
      { workspaceId: other.id },
      { expiresAt: inHours(2) },
    ]) {
      expect(await codeOf(mint(narrow, broader))).toBe('token_too_broad');
    }
    expect((await me(narrow)).workspaces).toMatchObject([{ id: owner.workspaceId }]);
    expect((await dataOf(narrow.api.GET('/api/me/tokens'))).items).toMatchObject([limits, limits]);
    expect(await codeOf(narrow.api.POST('/api/workspaces', { body: { name: 'Third' } }))).toBe(
      'token_confined',
    );
    expect(await codeOf(mint(await signUp(cluster.url, 'stranger'), { workspaceId: other.id }))).toBe(
      'not_found',
    );
  });
});

describe('invitations', () => {
  test('someone with an account joins a second workspace, once, and only with the invited address', async () => {
    const [admin, guest, stranger] = await Promise.all(
      ['admin', 'guest', 'stranger'].map((role) => signUp(cluster.url, role)),
    );
    await admin.api.PATCH('/api/workspaces/{workspaceId}', {
      params: paramsOf(admin),
      body: { name: 'Studio' },
    });
    const invitation = await invite(admin, guest.email.toUpperCase());
    const preview = createApi({ baseUrl: cluster.url }).POST('/api/invitations/preview', {
      body: { token: tokenIn(invitation.url) },
    });
    expect(await dataOf(preview)).toEqual({
      email: guest.email,
      role: 'member',
      workspaceName: 'Studio',
      invitedBy: 'admin',
    });

    expect(await codeOf(accept(stranger, invitation))).toBe('invitation_for_another');
    await accept(guest, invitation);
    expect((await me(guest)).workspaces).toMatchObject([
      { role: 'admin' },
      { name: 'Studio', role: 'member' },
    ]);
    expect(await codeOf(accept(guest, invitation))).toBe('link_invalid');
    expect(await codeOf(invite(admin, guest.email))).toBe('already_member');
  });

  test('a sign-up that fails leaves the invitation usable', async () => {
    const [admin, guest] = await Promise.all(['admin', 'guest'].map((role) => signUp(cluster.url, role)));
    const invitation = await invite(admin, guest.email);
    const body = { ...newAccount('guest'), email: guest.email, invitation: tokenIn(invitation.url) };
    expect(await codeOf(createSessionApi(cluster.url).POST('/api/auth/sign-up', { body }))).toBe(
      'email_unavailable',
    );
    expect(await codeOf(accept(guest, invitation))).toBe('ok');
  });

  test.for<
    [string, (admin: Person, inviter: Person, invitation: { id: string; email: string }) => Promise<unknown>]
  >([
    ['it is replaced', (admin, _, { email }) => invite(admin, email)],
    [
      'it is withdrawn',
      ({ api, workspaceId }, _, { id }) =>
        api.DELETE('/api/workspaces/{workspaceId}/invitations/{invitationId}', {
          params: { path: { workspaceId, invitationId: id } },
        }),
    ],
    [
      'it expires',
      (_, __, { id }) =>
        cluster.sql(`UPDATE invitations SET expires_at = now() - interval '1 second' WHERE id = $1`, [id]),
    ],
    ['its maker is demoted', (admin, inviter) => setRole(admin, inviter, 'member')],
    ['its maker is removed', (admin, inviter) => admin.api.DELETE(MEMBER, { params: paramsOf(inviter) })],
    [
      'its maker is deactivated',
      (_, { id }) => cluster.sql('UPDATE users SET deactivated_at = now() WHERE id = $1', [id]),
    ],
  ])('a link is void when %s', async ([, happen]) => {
    const [admin, guest] = await Promise.all(['admin', 'guest'].map((role) => signUp(cluster.url, role)));
    const inviter = await addColleague(cluster.url, admin, 'admin');
    const invitation = await invite(inviter, guest.email, 'admin');
    await happen(admin, inviter, invitation);
    expect(await codeOf(accept(guest, invitation))).toBe('link_invalid');
  });
});

describe('members', () => {
  test('the last admin can neither leave nor step down', async () => {
    const admin = await signUp(cluster.url, 'admin');
    const colleague = await addColleague(cluster.url, admin);
    expect(await codeOf(leave(admin))).toBe('last_admin');
    expect(await codeOf(setRole(admin, admin, 'member'))).toBe('last_admin');
    expect(
      await codeOf(admin.api.DELETE(MEMBER, { params: paramsOf({ ...admin, id: admin.id.toUpperCase() }) })),
    ).toBe('last_admin');
    await setRole(admin, colleague, 'admin');
    await leave(admin);
    expect((await me(admin)).workspaces).toEqual([]);
  });

  test('of admins who leave at the same moment, one stays', async () => {
    const first = await signUp(cluster.url, 'admin');
    const others = await Promise.all([1, 2, 3].map(() => addColleague(cluster.url, first, 'admin')));
    const outcomes = await Promise.all([first, ...others].map((admin) => codeOf(leave(admin))));
    expect(outcomes.filter((code) => code !== 'ok')).toEqual(['last_admin']);
  });

  test("a removed member loses access, their bots and the workspace's tokens", async () => {
    const admin = await signUp(cluster.url, 'admin');
    const colleague = await addColleague(cluster.url, admin);
    const params = paramsOf(colleague);
    const confined = await mint(colleague, { workspaceId: admin.workspaceId });
    await colleague.api.POST('/api/workspaces/{workspaceId}/bots', { params, body: { name: 'Scout' } });

    await admin.api.DELETE(MEMBER, { params });
    expect(await codeOf(colleague.api.GET('/api/workspaces/{workspaceId}', { params }))).toBe('not_found');
    expect(await codeOf(me(confined))).toBe('unauthenticated');
    await accept(colleague, await invite(admin, colleague.email));
    expect((await dataOf(colleague.api.GET('/api/workspaces/{workspaceId}/bots', { params }))).items).toEqual(
      [],
    );
  });
});
