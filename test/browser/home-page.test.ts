import { text } from 'node:stream/consumers';
import { afterAll, expect, test } from 'vitest';
import { button, checkScreen, startBrowser } from '#test/browser';
import { say } from '#test/scripted-model';
import { createBot, startWorld } from '#test/world';

const world = await startWorld();
const browser = await startBrowser(world.url);
afterAll(() => Promise.all([browser.close(), world.close()]));

test('an owner makes a schedule in words, runs it, opens the run, and adds a webhook', async () => {
  world.model.when('Send me my calendar', [say('Two meetings today.')]);
  const owner = await world.signUp();
  const bot = await createBot(owner, { name: 'Briefing', timeZone: 'Europe/Paris' });

  const page = await browser.signedIn(owner, `/bots/${bot.id}/schedules`);
  await button(page, 'Add a schedule').click();
  await page.getByLabel('When', { exact: true }).fill('every 5s');
  await page.getByText('at most once a minute').waitFor();
  await page.getByLabel('When', { exact: true }).fill('Every weekday at 8');
  await page.getByText('At 08:00, Monday through Friday').waitFor();
  await page.getByLabel('Task').fill('Send me my calendar');
  await checkScreen(page, 'schedule-form');
  await button(page, 'Save').click();

  await button(page, 'Add a schedule').click();
  await page.getByLabel('By webhook').check();
  await page.getByLabel('Task').fill('Look into the failed build');
  await button(page, 'Save').click();
  expect(await page.getByLabel('Address', { exact: true }).inputValue()).toContain(`${world.url}/api/hooks/`);
  await button(page, 'Done').click();

  await page.getByRole('link', { name: 'Home' }).click();
  await page
    .getByRole('region', { name: 'Coming up' })
    .getByRole('link', { name: 'Send me my calendar' })
    .click();
  await button(page, 'Run now').click();
  await page.getByText('Two meetings today.').waitFor();
  await button(page, 'Pause').click();
  await button(page, 'Resume').waitFor();
  await checkScreen(page, 'schedule');
  await page.getByRole('link', { name: 'on request' }).click();
  await page.waitForURL(/\/c\//);
  await page.getByText('Two meetings today.').first().waitFor();

  await page.getByRole('link', { name: 'Home' }).click();
  await page.getByRole('region', { name: 'While you were away' }).getByText('Two meetings today.').waitFor();
  await checkScreen(page, 'home-results');
  const colleague = await world.addColleague(owner);
  const params = { path: { workspaceId: owner.workspaceId } };
  const seen = await colleague.api.GET('/api/workspaces/{workspaceId}/schedule-results', { params });
  expect(seen.data).toEqual({ items: [] });
});

test('an admin reads the chart, exports it and sets a cap', async () => {
  const owner = await world.signUp();
  const bot = await createBot(owner, { name: 'Inbox' });
  await world.sql(
    `INSERT INTO usage_totals
     SELECT $1, level, id, current_date - ago, $2, $3, 'Inbox', 10, 0, 200000 * (ago % 5 + 1), 500000 * (ago % 5 + 1), 0, 0
     FROM generate_series(0, 19) ago, (VALUES ('workspace', $1::uuid), ('bot', $3::uuid)) AS subject (level, id)`,
    [owner.workspaceId, owner.id, bot.id],
  );

  const page = await browser.signedIn(owner);
  await page.getByRole('region', { name: 'What it cost' }).getByText('$30.00').waitFor();
  await page.getByRole('link', { name: 'See usage' }).click();
  await page.getByRole('region', { name: 'What spent most' }).getByText('$30.00').waitFor();
  await checkScreen(page, 'usage');

  const download = page.waitForEvent('download');
  await page.getByRole('link', { name: 'Export CSV' }).click();
  expect(await text(await (await download).createReadStream())).toContain('time,owner,bot');

  await page.getByRole('button', { name: 'Change: The whole workspace' }).click();
  await page.getByLabel('US dollars').fill('12.5');
  await page.getByRole('button', { name: 'Save' }).click();
  await page.getByText('of $12.50').waitFor();
});
