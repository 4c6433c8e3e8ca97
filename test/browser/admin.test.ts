// The admin area and the ways to sign in, in a company whose proxy opens TLS with its own CA. The tests run in order.
import { Queue } from 'bullmq';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { dataOf } from '#api-client';
import { SSO_CALLBACK_PATH } from '#contracts/sso';
import type { Person } from '#test/accounts';
import { addSecondFactor, codeFor } from '#test/authenticator';
import { button, checkScreen, link, type Page, startBrowser, type TestBrowser } from '#test/browser';
import { startCompanyProxy, startIdentityProvider } from '#test/company-network';
import { startWorld, type World } from '#test/world';

const ISSUER = 'https://login.example.com';
const provider = await startIdentityProvider(ISSUER);
const proxy = await startCompanyProxy({ 'login.example.com': provider.origin });
/** On the company's own network, so reached without the proxy. */
const inHouse = await startIdentityProvider(proxy.inHouseOrigin);
proxy.serveInHouse(inHouse.origin);
let world: World;
let browser: TestBrowser;
let operator: Person;

beforeAll(async () => {
  world = await startWorld({ env: proxy.env, expectsErrors: true });
  [browser, operator] = await Promise.all([startBrowser(world.url), world.operator()]);
  for (const each of [provider, inHouse]) each.register(world.url + SSO_CALLBACK_PATH);
});
afterAll(async () => {
  await Promise.all([browser?.close(), world?.close(), provider.close(), inHouse.close()]);
  proxy.close();
});

const dialog = (page: Page) => page.getByRole('dialog');
async function confirm(page: Page, name: string) {
  await dialog(page).getByRole('button', { name, exact: true }).click();
  await dialog(page).waitFor({ state: 'detached' });
}
async function act(page: Page, action: string, on?: string, confirmation = action) {
  await button(page, on ? `${action}: ${on}` : action).click();
  await confirm(page, confirmation);
}
const sees = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();

/** From Roost's sign-in page, where the visitor types `typed`, through the provider's, where they are `account`. */
async function signOn(typed: string, { account = typed, from = '/' } = {}) {
  const page = await browser.newPage(proxy.browserOptions);
  await page.goto(from);
  await link(page, 'Sign in with your company').click();
  await page.getByLabel('Work email').fill(typed);
  await button(page, 'Continue').click();
  await page.getByLabel('Company account').fill(account);
  await button(page, 'Log in').click();
  return page;
}

test('an operator drains a worker and deals with a failed job', async () => {
  const queue = new Queue('shared', { connection: { url: world.env.ROOST_VALKEY_URL } });
  await queue.add('unknown.job', {});
  await queue.close();
  const page = await browser.signedIn(operator, '/admin/workers');
  await button(page, 'Drain').click();
  await sees(page, /^Drained$/);
  await sees(page, 'unknown.job');
  await checkScreen(page, 'admin-workers');
  await button(page, 'Resume').click();
  await sees(page, /^Ready$/);

  const failed = async () => (await dataOf(operator.api.GET('/api/admin/failed-jobs'))).items;
  await button(page, 'Retry').click();
  await expect.poll(failed).toMatchObject([{ attempts: 2 }]);
  await button(page, 'Discard').click();
  await sees(page, 'No job has failed');
});

test('an operator limits and suspends a workspace, and manages its owner', async () => {
  const owner = await world.signUp();
  await addSecondFactor(owner);
  const page = await browser.signedIn(operator, '/admin/workspaces');
  const setCap = async (title: string, dollars: string) => {
    await button(page, `Change: ${title}`).click();
    await page.getByLabel('US dollars').fill(dollars);
    await confirm(page, 'Save');
    await sees(page, `$0.00 of $${dollars}.00`);
  };
  await setCap('Paid by you, for all workspaces', '300');
  await checkScreen(page, 'admin-workspaces');
  await link(page, "owner's workspace").click();
  await setCap('Included models', '30');
  await button(page, 'Change quotas').click();
  await dialog(page).getByLabel('Bots').fill('7');
  await confirm(page, 'Save');
  await page.getByRole('row', { name: 'Bots 0 7' }).waitFor();
  await page.getByRole('textbox', { name: 'Hosts' }).fill('wiki.example.com:8080');
  await button(page, 'Save hosts').click();
  await sees(page, 'Hosts saved');
  await act(page, 'Suspend');
  await sees(page, 'Suspended: nothing runs');
  await act(page, 'Resume');
  await sees(page, 'In service.');

  await link(page, 'People').click();
  await act(page, 'Make operator', 'owner');
  await owner.api.GET('/api/admin/workers');
  await checkScreen(page, 'admin-people');
  await act(page, 'Remove role', 'owner');
  await act(page, 'Reset second factor', 'owner', 'Reset');
  expect(await dataOf(owner.api.GET('/api/me/second-factor'))).toMatchObject({ state: 'off' });
  await act(page, 'Deactivate', 'owner');
  await sees(page, 'That ended 1 token.');
  await expect(owner.api.GET('/api/me')).rejects.toMatchObject({ code: 'unauthenticated' });
  await act(page, 'Reactivate', 'owner');
  await button(page, 'Deactivate: owner').waitFor();
});

test("a company's people sign on, through the proxy or in house, and join its workspace", async () => {
  const admin = await browser.signedIn(operator, '/admin/sso');
  for (const [domain, issuer, { client }] of [
    ['example.com', ISSUER, provider],
    ['branch.example.com', proxy.inHouseOrigin, inHouse],
  ] as const) {
    await button(admin, 'Add a company').click();
    await admin.getByLabel('Email domain').fill(domain);
    await admin.getByLabel('Issuer').fill(issuer);
    await admin.getByLabel('Client ID').fill(client.client_id);
    await admin.getByLabel('Client secret').fill(client.client_secret);
    if (issuer === ISSUER) await checkScreen(admin, 'admin-sso');
    await confirm(admin, 'Check and save');
  }

  const usage = `/w/${operator.workspaceId}/usage`;
  const page = await signOn('colleague@example.com', { from: usage });
  await page.getByRole('heading', { name: 'Usage', exact: true }).waitFor();
  const { workspaces } = await (await page.request.get('/api/me')).json();
  expect(workspaces).toMatchObject([{ id: operator.workspaceId, role: 'member' }]);
  const params = { path: { workspaceId: operator.workspaceId } };
  const { items } = await dataOf(operator.api.GET('/api/admin/workspaces/{workspaceId}/quotas', { params }));
  expect(new Set(items.map(({ isDefault }) => isDefault))).toEqual(new Set([true]));
  await (await signOn('clerk@branch.example.com')).waitForURL(`**/w/${operator.workspaceId}**`);
  expect(new Set(proxy.tunnelled)).toContain('93.184.215.14:443');
  expect(proxy.tunnelled).not.toContain(new URL(proxy.inHouseOrigin).host);

  await act(admin, 'Remove branch.example.com', undefined, 'Remove');
  expect((await dataOf(operator.api.GET('/api/admin/sso'))).items).toMatchObject([{ domain: 'example.com' }]);
});

test('someone from another domain, or who is deactivated, is told why they cannot sign on', async () => {
  const outsider = await signOn('visitor@example.com', { account: 'visitor@other.example.com' });
  await sees(outsider, "not at your company's domain");
  await checkScreen(outsider, 'sso-problem');
  await outsider.getByLabel('Work email').fill('visitor@other.example.com');
  await button(outsider, 'Continue').click();
  await sees(outsider, 'Single sign-on is not set up for that address.');

  const query = { search: 'colleague@example.com' };
  const [user] = (await dataOf(operator.api.GET('/api/admin/people', { params: { query } }))).items;
  await operator.api.PATCH('/api/admin/people/{userId}', {
    params: { path: { userId: user.id } },
    body: { deactivated: true },
  });
  await sees(await signOn('colleague@example.com'), 'Your account is deactivated.');
});

test('a second factor is set up, asked for at sign-in and at a reset, and switched off', async () => {
  const owner = await world.signUp('careful');
  const page = await browser.signedIn(owner, '/account/second-factor');
  await button(page, 'Set up').click();
  await page.getByLabel('Your password').fill(owner.password);
  await button(page, 'Continue').click();
  const secret = await page.getByLabel('Or type this secret').inputValue();
  await checkScreen(page, 'second-factor-setup');
  const enter = async (code: string, action: string) => {
    await page.getByLabel('Code', { exact: true }).fill(code);
    await button(page, action).click();
  };
  await enter(codeFor(secret), 'Switch on');
  const recoveryCodes = (await dialog(page).locator('pre').innerText()).split('\n');
  await sees(page, 'with 10 recovery codes left');
  await checkScreen(page, 'second-factor-codes');

  await page.context().clearCookies();
  await page.reload();
  await page.getByLabel('Email').fill(owner.email);
  await page.getByLabel('Password').fill(owner.password);
  await button(page, 'Sign in').click();
  await enter(codeFor(secret, 10), 'Continue');
  await sees(page, 'That code is wrong');
  await checkScreen(page, 'sign-in-code');
  await enter(codeFor(secret, 1), 'Continue');
  await sees(page, 'with 10 recovery codes left');

  const admin = await browser.signedIn(operator, '/admin/reset-links');
  await admin.getByLabel('Their email').fill(owner.email);
  await button(admin, 'Make a link').click();
  await page.goto(await admin.getByLabel('Reset link for').inputValue());
  await page.getByLabel('New password').fill('a different password');
  await button(page, 'Save and sign in').click();
  await enter(recoveryCodes[0], 'Continue');
  await page.waitForURL('**/w/**');

  await page.goto(`/w/${owner.workspaceId}/account/second-factor`);
  await sees(page, 'with 9 recovery codes left');
  await checkScreen(page, 'second-factor-on');
  await button(page, 'Switch off').click();
  await page.getByLabel('Your password').fill('a different password');
  await enter(recoveryCodes[1], 'Switch off');
  await button(page, 'Set up').waitFor();
});
