import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { newAccount, type Person } from '#test/accounts';
import { connectGoogle, startApps } from '#test/apps';
import { startAuthorizationServer } from '#test/authorization-server';
import { button, checkScreen, link, type Page, startBrowser, type TestBrowser } from '#test/browser';
import { allowHosts } from '#test/connections';
import { registryRecord, startRegistry } from '#test/mcp-registry';
import { call, say } from '#test/scripted-model';
import { createBot, startWorld, type World } from '#test/world';

let apps: Awaited<ReturnType<typeof startApps>>;
let registry: Awaited<ReturnType<typeof startRegistry>>;
let world: World;
let browser: TestBrowser;
let operator: Person;

beforeAll(async () => {
  const pretender = registryRecord('org.example/gmail', {
    title: 'Gmail',
    description: '<img src=x onerror=alert(1)> Reads mail.',
  });
  [apps, registry] = await Promise.all([startApps(), startRegistry([pretender])]);
  world = await startWorld({ env: { ...apps.env, ROOST_REGISTRY_URL: registry.url } });
  [browser, operator] = await Promise.all([startBrowser(world.url), world.operator()]);
});
afterAll(() => Promise.all([browser?.close(), world?.close(), apps?.close(), registry?.close()]));

const sees = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();
const openApp = (page: Page, title: string) => button(page, title).first().click();
const connectionsOf = ({ workspaceId }: Person) =>
  world.sql('SELECT name FROM connections WHERE workspace_id = $1', [workspaceId]);
const repeatResult = say(({ results }) => `Found: ${results.at(-1)}`);

async function popUp(page: Page, name = 'Sign in with Google') {
  const [popup] = await Promise.all([page.waitForEvent('popup'), button(page, name).click()]);
  return popup;
}

async function signInAs(page: Page, account: string) {
  await (await popUp(page)).getByRole('button', { name: account }).click();
  await sees(page, 'is connected');
}

test('the operator follows the guide for Google, and opening Apps starts the directory', async () => {
  expect(registry.requests).toEqual([]);
  const page = await browser.signedIn(operator, '/apps');
  await openApp(page, 'Gmail');
  await link(page, 'Set it up').click();
  await button(page, 'Set up Google').click();
  expect(await page.getByLabel('Authorized redirect URI').inputValue()).toBe(
    `${world.url}/api/oauth/callback`,
  );
  await page.getByLabel('Client ID').fill(apps.google.client.id);
  await page.getByLabel('Client secret').fill(apps.google.client.secret);
  await checkScreen(page, 'apps-google-guide');
  await page.getByRole('dialog').getByRole('button', { name: 'Save' }).click();
  await sees(page, 'Entered');
  await sees(page, 'Up to date');
  await page.getByRole('radio', { name: /Only these entries/ }).check();
  await page.getByLabel('Hosts').fill('https://N8N.example.com/, *.example.org');
  await checkScreen(page, 'apps-admin');
  onTestFinished(async () => {
    await operator.api.PUT('/api/admin/catalog/allow-list', { body: { entryIds: null } });
  });
  await page.getByLabel('Hosts').press('Enter');
  await expect
    .poll(async () => (await operator.api.GET('/api/admin/catalog')).data?.allowed)
    .toEqual(['host:n8n.example.com', 'host:*.example.org']);
});

test("the public page needs no account, and shows a stranger's entry as unreviewed text", async () => {
  const page = await browser.newPage();
  const origins = new Set<string>();
  page.on('request', (request) => origins.add(new URL(request.url()).origin));
  await page.goto('/directory');
  await page.getByLabel('Search apps').fill('gmail');
  await sees(page, '<img src=x onerror=alert(1)>');
  await checkScreen(page, 'apps-public');
  await page.getByRole('region', { name: 'Directory' }).getByRole('button', { name: 'Gmail' }).click();
  await sees(page, 'Connects to mcp.example.com');
  await sees(page, 'Nobody has reviewed this server.');
  expect([...origins]).toEqual([world.url]);
});

test('a newcomer goes from sign-up to an answer from their mail without meeting MCP', async () => {
  await apps.google.deliver('owner@example.com', { subject: 'Lunch on Friday', text: 'At noon?' });
  world.model.when('What is new in my inbox?', [call('mcp__Gmail__search_mail'), repeatResult]);
  const { name, email, password } = newAccount('newcomer');
  const page = await browser.newPage();
  await page.goto('/sign-up');
  for (const [field, value] of Object.entries({ name, email, password }))
    await page.locator(`[name=${field}]`).fill(value);
  await button(page, 'Create account').click();
  await link(page, 'Connect an app').click();
  await button(page, 'Gmail').first().waitFor();
  await checkScreen(page, 'apps');
  await openApp(page, 'Gmail');
  await signInAs(page, 'owner@example.com');
  await checkScreen(page, 'apps-connected');
  await button(page, 'What is new in my inbox?').click();
  await sees(page, /Found:.*Lunch on Friday/s);
});

test('a bot finds a mail and creates an event; a second account is added, and removed without harming the first', async () => {
  const { google } = apps;
  const owner = await world.signUp();
  const bot = await createBot(owner);
  await connectGoogle(world, google, owner, { botIds: [bot.id] });
  await connectGoogle(world, google, owner, { app: 'google-calendar', botIds: [bot.id], trusted: true });
  await google.deliver('owner@example.com', { subject: 'Dentist', text: 'See you on 4 March at 9.' });
  await google.deliver('work@example.com', { subject: 'Quarterly report', text: 'Attached.' });
  const page = await browser.signedIn(owner, '/apps?app=gmail');
  await page.getByLabel('Name for another account').fill('Gmail work');
  await checkScreen(page, 'apps-second-account');
  await signInAs(page, 'work@example.com');

  world.model.when('Book it', [
    call('mcp__Gmail__search_mail', { query: 'subject:Dentist' }),
    call('mcp__Google_Calendar__create_event', ({ results }) => ({
      title: /Dentist/.exec(results[0])![0],
      start: '2027-03-04T09:00',
    })),
    call('mcp__Gmail_work__search_mail'),
    repeatResult,
  ]);
  await page.goto(`/w/${owner.workspaceId}/bots/${bot.id}`);
  await page.getByRole('textbox').fill('Book it');
  await page.keyboard.press('Enter');
  await sees(page, /Found:.*Quarterly report/s);
  expect(
    (await google.api('owner@example.com', '/calendar/v3/calendars/primary/events')).items,
  ).toContainEqual(expect.objectContaining({ summary: 'Dentist' }));
  expect(world.model.requestsFor('Book it')[0].user).toContain(
    'mcp__Gmail_work__* act as the account "work@example.com"',
  );

  await page.goto(`/w/${owner.workspaceId}/apps?app=gmail`);
  await link(page, 'Manage Gmail work').click();
  await button(page, 'Remove the connection').click();
  await button(page, 'Remove').click();
  await expect.poll(() => google.isSignedIn('work@example.com')).toBe(false);
  world.model.when('Once more', [call('mcp__Gmail__search_mail'), repeatResult]);
  expect((await bot.ask('Once more')).reply).toContain('Dentist');
});

test('a refusal, a closed window, a replay and another browser each say so, and store nothing', async () => {
  const owner = await world.signUp();
  const page = await browser.signedIn(owner, '/apps?app=google-drive');
  const refusing = await popUp(page);
  await refusing.getByRole('link', { name: 'Cancel' }).press('Enter');
  await sees(page, 'Access was not granted');

  const closing = await popUp(page);
  await closing.getByRole('link', { name: 'Cancel' }).waitFor();
  const callback = await apps.google.approve(closing.url(), 'work@example.com');
  await closing.close();
  await sees(page, 'window seems to be closed');

  const elsewhere = await browser.newPage();
  await elsewhere.goto(callback);
  await sees(elsewhere, 'begun in another browser');
  await sees(page, 'came back to another browser');
  await refusing.goto(callback);
  await sees(refusing, 'already used');

  expect(
    await world.sql('SELECT FROM connection_tokens WHERE workspace_id = $1', [owner.workspaceId]),
  ).toEqual([]);
  await button(page, 'Close').click();
  await expect.poll(() => connectionsOf(owner)).toEqual([]);
});

test('a server with rotating tokens signs in by registering, for two accounts that do not touch', async () => {
  const vendor = await startAuthorizationServer();
  onTestFinished(() => vendor.close());
  const manifest = JSON.stringify({
    id: 'notes',
    title: 'Notes',
    description: 'Pages and databases.',
    needs: 'sign-in',
    server: { url: vendor.mcpUrl, auth: 'oauth' },
  });
  await operator.api.POST('/api/admin/catalog/entry', { body: { manifest } });
  const owner = await world.signUp();
  const bot = await createBot(owner);
  await allowHosts(world, owner, vendor.issuer, vendor.mcpUrl);
  const page = await browser.signedIn(owner, '/apps');
  for (const account of ['home', 'work']) {
    await openApp(page, 'Notes');
    const popup = await popUp(page, 'Sign in');
    await popup.getByLabel('Account').fill(account);
    await button(popup, 'Allow').click();
    await button(page, 'Done').click();
    await page.context().clearCookies({ name: /^_session/ });
  }
  await sees(page, '2 accounts connected');
  expect(vendor.counts.registrations).toBe(1);

  await openApp(page, 'Notes');
  await link(page, 'Manage Notes').click();
  await button(page, 'Remove the connection').click();
  await button(page, 'Remove').click();
  await expect.poll(() => vendor.counts.revocations).toBeGreaterThan(0);
  world.model.when('Who am I', [call('mcp__Notes_2__whoami'), repeatResult]);
  for (const refreshes of [1, 2]) {
    await vendor.expireAccessTokens();
    expect((await bot.ask('Who am I?')).reply).toContain('work');
    expect(vendor.counts.refreshes).toBe(refreshes);
  }
});

test('a real IMAP server connects with a password, after a wrong one, for two mailboxes', async () => {
  const { mail } = apps;
  const owner = await world.signUp();
  const bot = await createBot(owner);
  await mail.deliver('second@example.com', { subject: 'Your ticket', text: 'Seat 12.' });
  const page = await browser.signedIn(owner, `/bots/${bot.id}/tools`);
  await openApp(page, 'n8n');
  await sees(page, '/mcp-server/http');
  await checkScreen(page, 'apps-manifest');
  await button(page, 'Close').click();
  await link(page, 'Browse apps').click();

  async function enter(address: string, password: string) {
    await page.getByLabel('Mail address').fill(address);
    await page.getByLabel('Provider').selectOption('Another provider');
    await page.getByLabel('App password').fill(password);
    for (const name of ['imap', 'smtp']) {
      await page.getByLabel(`${name} server`).fill('127.0.0.1');
      await page.getByLabel(`${name} port`).fill(String(mail.settings(address)[name].port));
    }
    await button(page, 'Connect').click();
  }
  await openApp(page, 'Mail');
  await enter('first@example.com', 'wrong');
  await button(page, 'Change the details').click();
  await enter('first@example.com', mail.password);
  await button(page, 'Done').click();
  await openApp(page, 'Mail');
  await enter('second@example.com', mail.password);
  await button(page, 'Done').click();

  await openApp(page, 'Mail');
  await link(page, 'Manage Mail').click();
  await button(page, 'Remove the connection').click();
  await button(page, 'Remove').click();
  await expect.poll(() => connectionsOf(owner)).toEqual([{ name: 'Mail 2' }]);
  world.model.when('My ticket', [call('mcp__Mail_2__search_mail'), repeatResult]);
  expect((await bot.ask('My ticket?')).reply).toContain('Your ticket');
});
