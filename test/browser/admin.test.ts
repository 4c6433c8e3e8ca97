import { expect, onTestFinished, test } from 'vitest';
import { button, checkScreen, startBrowser } from '#test/browser';
import { startWorld } from '#test/world';

test('an operator drains a worker, sets a quota, suspends a workspace and deactivates a person', async () => {
  const world = await startWorld({ workers: 0 });
  onTestFinished(() => world.close());
  const browser = await startBrowser(world.url);
  onTestFinished(() => browser.close());
  const [operator, owner] = [await world.operator(), await world.signUp()];
  await world.sql(
    `INSERT INTO workers (id, url, host, alive_until, free_megabytes, held_bots)
     VALUES (gen_random_uuid(), 'http://127.0.0.1:1', 'worker-a', now() + interval '1 hour', 9000, 12)`,
  );
  const page = await browser.signedIn(operator, '/admin/workers');
  const link = (name: string) => page.getByRole('link', { name, exact: true });
  const confirm = (name: string) =>
    page.getByRole('dialog').getByRole('button', { name, exact: true }).click();

  await button(page, 'Drain').click();
  await page.getByText('Draining', { exact: true }).waitFor();
  await checkScreen(page, 'admin-workers');

  await link('Workspaces').click();
  await link("owner's workspace").waitFor();
  await checkScreen(page, 'admin-workspaces');
  await link("owner's workspace").click();
  await button(page, 'Change quotas').click();
  await page.getByRole('dialog').getByLabel('Bots').fill('7');
  await confirm('Save');
  await page.getByRole('row', { name: 'Bots 0 7' }).waitFor();
  await button(page, 'Suspend').click();
  await confirm('Suspend');
  await page.getByText('Suspended: nothing runs').waitFor();
  await checkScreen(page, 'admin-workspace');

  await link('People').click();
  await button(page, 'Deactivate: owner').click();
  await confirm('Deactivate');
  await page.getByText('Deactivated', { exact: true }).waitFor();
  await checkScreen(page, 'admin-people');
  await expect(owner.api.GET('/api/me')).rejects.toMatchObject({ code: 'unauthenticated' });

  await link('Single sign-on').click();
  await button(page, 'Add a company').click();
  await checkScreen(page, 'admin-sso');
  await page.goto(`${world.url}/sso/address_taken`);
  await page.getByText('An account with your address exists already').waitFor();
  await checkScreen(page, 'sso-problem');
});
