import { expect, onTestFinished, test } from 'vitest';
import { button, checkScreen, startBrowser } from '#test/browser';
import { say } from '#test/scripted-model';
import { createBot, startWorld } from '#test/world';

test('an owner makes a schedule in words, runs it, opens the run, and adds a webhook', async () => {
  const world = await startWorld();
  onTestFinished(() => world.close());
  const browser = await startBrowser(world.url);
  onTestFinished(() => browser.close());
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
  await checkScreen(page, 'schedules');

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
});
