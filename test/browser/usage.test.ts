import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { checkScreen, startBrowser } from '#test/browser';
import { createBot, startWorld } from '#test/world';

test('an admin reads the chart, exports it and sets a cap', async () => {
  const world = await startWorld({ workers: 0 });
  onTestFinished(() => world.close());
  const browser = await startBrowser(world.url);
  onTestFinished(() => browser.close());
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
  await checkScreen(page, 'usage-caps');
});
