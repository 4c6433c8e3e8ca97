import { afterAll, expect, test } from 'vitest';
import { dataOf } from '#api-client';
import { send, setUpOffice } from '#test/approvals';
import { checkScreen, type Page, startBrowser } from '#test/browser';
import { startWorld } from '#test/world';

const world = await startWorld({ env: { ROOST_APPROVAL_HOLD_SECONDS: '0' } });
const browser = await startBrowser(world.url);
afterAll(() => Promise.all([browser.close(), world.close()]));

/** These only lead to another route, or to "Not found". */
const DETOURS = /^(\/|\/sign-in|.*\/\$|.*\$workspaceId\/(settings|account|admin)\/)$/;

/** From the running router, so a new route is checked without anyone listing it. */
async function routesOf(page: Page) {
  const routes: { id: string; path: string }[] = await page.evaluate(
    `Object.values(__TSR_ROUTER__.routesById).filter((route) => !route.children).map(({ id, fullPath }) => ({ id, path: fullPath }))`,
  );
  return routes.filter(({ path }) => !DETOURS.test(path));
}

/** Without a reload, which would take longer than the check. */
async function go(page: Page, address: string) {
  await page.evaluate(`__TSR_ROUTER__.navigate({ to: ${JSON.stringify(address)} })`);
  await page.locator('h1').waitFor();
}

test('every route shows a screen with a title and no serious axe finding', { timeout: 600_000 }, async () => {
  const { owner, bot, connection, inbox, script } = await setUpOffice(world);
  await world.sql('UPDATE users SET is_operator = true WHERE id = $1', [owner.id]);
  const chat = await bot.startChat();
  await chat.ask(script(send('colleague@example.com')));
  const schedule = await dataOf(
    owner.api.POST('/api/workspaces/{workspaceId}/bots/{botId}/schedules', {
      params: bot.params,
      body: { prompt: 'Send me my calendar', when: 'every weekday at 8' },
    }),
  );
  const examples: Record<string, string> = {
    $workspaceId: owner.workspaceId,
    $shownId: owner.workspaceId,
    $botId: bot.id,
    $conversationId: chat.id,
    $connectionId: connection.id,
    $approvalId: (await inbox.next()).id,
    $scheduleId: schedule.id,
    $outcome: 'done',
    $problem: 'failed',
  };

  const [member, stranger] = await Promise.all([browser.signedIn(owner), browser.newPage()]);
  await stranger.goto('/sign-up');
  const routes = await routesOf(member);
  expect(routes.map(({ path }) => path)).toContain('/w/$workspaceId/bots/$botId/c/$conversationId');
  for (const { id, path } of routes) {
    const page = id.startsWith('/signed-in/') ? member : stranger;
    const address = path.replace(
      /\$\w+/g,
      (name) => examples[name] ?? expect.fail(`Add an example of ${name}.`),
    );
    await go(page, address);
    const name = path.replace('/w/$workspaceId', 'w').replace(/\W+/g, '-').replace(/^-|-$/g, '');
    // The sidebar is the same everywhere, and other tests check it.
    await checkScreen(page, `routes/${name}`, { within: 'main' });
    expect.soft(await page.title(), path).toMatch(/^(?!Not found).+ · Roost$/);
  }
});
