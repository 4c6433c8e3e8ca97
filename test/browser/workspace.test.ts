import { afterAll, beforeAll, expect, test } from 'vitest';
import { createApi, dataOf } from '#api-client';
import { newAccount } from '#test/accounts';
import {
  button,
  checkScreen,
  link,
  type Page,
  PHONE,
  startBrowser,
  takeFaults,
  type TestBrowser,
} from '#test/browser';
import { createBot, startWorld, type World } from '#test/world';

let world: World;
let browser: TestBrowser;

beforeAll(async () => {
  world = await startWorld({ workers: 0 });
  browser = await startBrowser(world.url);
});
afterAll(() => Promise.all([browser?.close(), world?.close()]));

const home = (page: Page) => page.getByRole('heading', { name: /^Good / }).waitFor();

test('a newcomer signs up, makes a bot from a template, renames it and deletes it', async () => {
  const account = newAccount('Owner');
  const page = await browser.newPage();
  await page.goto('/');
  await link(page, 'Create an account').click();
  await page.getByLabel('Your name').fill(account.name);
  await page.getByLabel('Email').fill(account.email);
  await page.getByLabel('Password').fill(account.password);
  await page.keyboard.press('Enter');
  await link(page, 'Create a bot').waitFor();
  await checkScreen(page, 'home-empty');

  await link(page, 'Create a bot').click();
  await page.getByRole('radio', { name: /Mail triage/ }).check();
  await button(page, 'Create bot').click();
  await button(page, 'What in my inbox needs me today?').waitFor();
  await checkScreen(page, 'new-chat');

  await link(page, 'Connect your mail').waitFor();
  await link(page, 'Set the schedule').click();
  await page.getByText('suggests “Sort new mail”').waitFor();
  await button(page, 'Add a schedule').click();
  await button(page, 'Save').click();
  await link(page, 'Sort new mail').waitFor();
  await link(page, 'Settings').click();
  expect(await page.getByLabel('Time zone').inputValue()).toBe('Europe/Paris');
  await page.getByLabel('Name', { exact: true }).fill('<b>Post</b>');
  await page.keyboard.press('Enter');
  await page.getByRole('heading', { name: '<b>Post</b>' }).waitFor();
  await button(page, 'Delete bot').click();
  await button(page, 'Delete for good').click();
  await page.getByText('The roost is empty').waitFor();
});

test('an invited colleague joins, and sees a bot only once its owner has been warned and shared it', async () => {
  const owner = await world.signUp('Owner');
  const bot = await createBot(owner, { name: 'Researcher' });
  const account = newAccount('Colleague');
  const page = await browser.signedIn(owner, '/settings');
  await button(page, 'Invite someone').click();
  await page.getByLabel('Email').fill(account.email);
  await page.keyboard.press('Enter');
  const invitation = await page.getByLabel('Invitation link').inputValue();
  await button(page, 'Done').click();
  await button(page, 'Withdraw').waitFor();

  const guest = await browser.newPage();
  await guest.goto(invitation);
  await guest.getByLabel('Your name').fill(account.name);
  await guest.getByLabel('Password').fill(account.password);
  await checkScreen(guest, 'invitation');
  await button(guest, 'Create account and join').click();
  await home(guest);
  await guest.goto(`/bots/${bot.id}`);
  await guest.getByText('Nothing lives here').waitFor();

  await page.goto(`/bots/${bot.id}/settings`);
  await button(page, 'Share').waitFor();
  await button(page, 'Share').click();
  await page.getByRole('dialog').getByText('one memory and one history').waitFor();
  await checkScreen(page, 'share');
  await button(page, 'Share everything').click();
  await button(page, 'Stop sharing').waitFor();

  await guest.reload();
  await guest.getByText('Shared by Owner').waitFor();
  expect(await link(guest, 'Settings').count()).toBe(0);
});

test('signing in explains a wrong password and keeps the address, where a scoped token is made and revoked', async () => {
  const owner = await world.signUp('Owner');
  const page = await browser.newPage();
  await page.goto('/account/tokens');
  await page.getByLabel('Email').fill(owner.email);
  await page.getByLabel('Password').fill('not the password');
  await page.keyboard.press('Enter');
  await page
    .getByRole('alert')
    .getByText(/password/)
    .first()
    .waitFor();
  await checkScreen(page, 'sign-in');
  await page.getByLabel('Password').fill(owner.password);
  await page.keyboard.press('Enter');

  await button(page, 'New token').click();
  await page.getByLabel('Name', { exact: true }).fill('Nightly report');
  await checkScreen(page, 'new-token');
  await button(page, 'Create token').click();
  const script = createApi({ baseUrl: world.url, token: await page.getByLabel('Your token').inputValue() });
  const params = { path: { workspaceId: owner.workspaceId } };
  const listBots = () => dataOf(script.GET('/api/workspaces/{workspaceId}/bots', { params }));
  expect((await listBots()).items).toEqual([]);
  await expect(
    script.POST('/api/workspaces/{workspaceId}/bots', { params, body: { name: 'No' } }),
  ).rejects.toMatchObject({ kind: 'forbidden' });

  await button(page, 'Done').click();
  const row = page.getByRole('listitem').filter({ hasText: 'Nightly report' });
  await row.waitFor();
  await checkScreen(page, 'tokens');
  await row.getByRole('button', { name: 'Revoke' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Revoke' }).click();
  await page.getByText('Nightly report').first().waitFor({ state: 'detached' });
  await expect(listBots()).rejects.toMatchObject({ kind: 'unauthenticated' });
});

test("an operator's reset link signs its holder in, who changes the password and signs out", async () => {
  const [operator, owner] = await Promise.all([world.operator(), world.signUp('Owner')]);
  const page = await browser.signedIn(operator, '/admin/reset-links');
  await page.getByLabel('Their email').fill(owner.email);
  await page.keyboard.press('Enter');
  await page.goto(await page.getByLabel('Reset link for').inputValue());
  await page.getByLabel('New password').fill('a second password');
  await page.keyboard.press('Enter');
  await home(page);

  await button(page, /^Account:/).click();
  await page.getByRole('menuitem', { name: 'Your account' }).click();
  await page.getByLabel('Current password').fill('a second password');
  await page.getByLabel('New password').fill('a third password');
  await button(page, 'Change password').click();
  await page.getByText('Password changed').waitFor();

  await button(page, /^Account:/).click();
  await page.getByRole('menuitem', { name: 'Sign out' }).click();
  await page.getByLabel('Email').fill(owner.email);
  await page.getByLabel('Password', { exact: true }).fill('a third password');
  await page.keyboard.press('Enter');
  await home(page);
});

test('on a phone, the menu switches workspaces and themes, and each workspace has its own bots', async () => {
  const owner = await world.signUp('Owner');
  await Promise.all(
    ['Mail triage', 'Morning briefing', 'Researcher'].map((name) => createBot(owner, { name })),
  );
  const page = await browser.signedIn(owner);
  await page.getByRole('main').getByText('Researcher').waitFor();

  await page.setViewportSize(PHONE);
  await button(page, 'Open the menu').click();
  await button(page, /^Account:/).click();
  await page.getByRole('menuitemradio', { name: 'Dark' }).click();
  await checkScreen(page, 'phone-menu');
  await button(page, /^Workspace:/).click();
  await page.getByRole('menuitem', { name: 'New workspace' }).click();
  await page.getByLabel('Name', { exact: true }).fill('Second');
  await page.keyboard.press('Enter');
  await page.getByText('The roost is empty').waitFor();

  await page.goto('/');
  await page.getByText('The roost is empty').waitFor();
  expect(await page.locator('html').getAttribute('data-theme')).toBe('dark');
});

test('in an outage Home says so once and recovers, and many bots leave room for the open one', async () => {
  const owner = await world.signUp('Owner');
  const oldest = await createBot(owner, { name: 'Oldest' });
  await Promise.all(Array.from({ length: 10 }, () => createBot(owner)));
  const page = await browser.signedIn(owner, `/bots/${oldest.id}`);
  const listed = page.getByRole('group', { name: 'Bots' }).getByRole('link');
  await link(page, 'Oldest').waitFor();
  expect(await listed.count()).toBe(8);
  await button(page, 'All bots').click();
  await expect.poll(() => listed.count()).toBe(12);

  await page.route('**/api/workspaces/**', (route) => route.abort());
  await page.goto(`/w/${owner.workspaceId}`);
  const main = page.getByRole('main');
  await main.getByText('Check your connection').first().waitFor();
  await expect.poll(() => main.getByRole('alert').count()).toBe(1);
  await page.unrouteAll();
  await main.getByRole('button', { name: 'Try again' }).click();
  await button(page, 'Show more (2)').click();
  await main.getByText('Oldest').waitFor();
});

test('an ended session brings back the sign-in form, and leaving the last workspace offers a new one', async () => {
  const colleague = await world.addColleague(await world.signUp('Owner'));
  const page = await browser.signedIn(colleague, '/settings/general');
  await button(page, 'Leave workspace').click();
  await page.context().clearCookies();
  await button(page, 'Leave').click();
  await page.getByLabel('Email').fill(colleague.email);
  await page.getByLabel('Password').fill(colleague.password);
  await page.keyboard.press('Enter');

  await button(page, 'Leave workspace').click();
  await button(page, 'Leave').click();
  await page.getByText('You are in no workspace').waitFor();
});

test('the policy refuses inline scripts and styles, and these tests notice that and thrown errors', async () => {
  const page = await browser.newPage();
  await page.goto('/forgot-password');
  await page.getByText('Ask its operator for a reset link.').waitFor();
  await page.evaluate(`
    for (const tag of ['script', 'style']) document.head.append(Object.assign(document.createElement(tag), { textContent: 'a{}' }));
    setTimeout(() => { throw new Error('Planted'); });`);
  const faults: string[] = [];
  const expected = ['Refused by the policy: script-src', 'Refused by the policy: style-src', 'Planted'];
  await expect
    .poll(() => {
      faults.push(...takeFaults(page));
      return expected.filter((text) => faults.join().includes(text));
    })
    .toEqual(expected);
});

test('the API reference makes a request as whoever is signed in', async () => {
  const person = await world.signUp();
  const page = await browser.signedIn(person);
  await page.goto('/api/reference');
  await page
    .getByRole('heading', { name: /^(Me|Account|Profile)\b/ })
    .first()
    .click();
  await page
    .getByRole('button', { name: /^GET\W+api\W+me$/i })
    .first()
    .click();
  await button(page, 'Try it out').click();
  await button(page, 'Execute').click();
  await page.getByText(person.email).waitFor();
});
