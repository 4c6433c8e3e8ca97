import { randomBytes } from 'node:crypto';
import { type Api, createApi, createSessionApi, dataOf } from '#api-client';
import type { Me, Role } from '#contracts/accounts';
import type { Cluster } from './cluster.ts';

export interface Person {
  id: string;
  name: string;
  email: string;
  password: string;
  /** It has every scope. */
  token: string;
  workspaceId: string;
  api: Api;
}

/** Someone with a workspace of their own, named after their part in the story. Needs ROOST_SIGNUP=open. */
export function signUp(url: string, role: string): Promise<Person> {
  return register(url, newAccount(role), (browser, body) => browser.POST('/api/auth/sign-up', { body }));
}

export function setUpOperator(cluster: { url: string; api: Pick<Cluster['api'], 'ready'> }): Promise<Person> {
  const token = tokenIn(cluster.api.ready.setupUrl ?? '');
  return register(cluster.url, newAccount('operator'), (browser, account) =>
    browser.POST('/api/auth/setup', { body: { ...account, token } }),
  );
}

/** Someone whose only workspace is the admin's. They are an admin of it only if `role` is 'admin'. */
export async function addColleague(url: string, admin: Person, role = 'colleague'): Promise<Person> {
  const account = newAccount(role);
  const invitation = await invite(admin, account.email, role === 'admin' ? 'admin' : 'member');
  return register(url, account, (browser) =>
    browser.POST('/api/auth/sign-up', { body: { ...account, invitation: tokenIn(invitation.url) } }),
  );
}

export function invite(admin: Person, email: string, role: Role = 'member') {
  const params = { path: { workspaceId: admin.workspaceId } };
  return dataOf(
    admin.api.POST('/api/workspaces/{workspaceId}/invitations', { params, body: { email, role } }),
  );
}

export function newAccount(role: string) {
  const email = `${role.toLowerCase().replace(/\W+/g, '-')}-${randomBytes(5).toString('hex')}@example.com`;
  return { name: role, email, password: randomBytes(12).toString('base64url') };
}

export function tokenIn(link: string): string {
  return new URL(link).hash.slice(1);
}

type Account = ReturnType<typeof newAccount>;

async function register(
  url: string,
  account: Account,
  send: (browser: Api, account: Account) => Promise<{ data?: Me }>,
): Promise<Person> {
  const browser = createSessionApi(url);
  const { user, workspaces } = await dataOf(send(browser, account));
  const { token } = await dataOf(browser.POST('/api/me/tokens', { body: { name: 'Tests' } }));
  return {
    ...account,
    id: user.id,
    token,
    workspaceId: workspaces[0]!.id,
    api: createApi({ baseUrl: url, token }),
  };
}
