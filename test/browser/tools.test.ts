import { expect, onTestFinished, test } from 'vitest';
import { button, checkScreen, startBrowser } from '#test/browser';
import { cliFor } from '#test/cli';
import { startToolStandIns } from '#test/tool-stand-ins';
import { createBot, startWorld } from '#test/world';

test('an operator sets up search, and gives a bot a variable, SSH and skills', async () => {
  const [world, standIns] = await Promise.all([startWorld(), startToolStandIns()]);
  onTestFinished(() => world.close().then(() => standIns.close()));
  const browser = await startBrowser(world.url);
  onTestFinished(() => browser.close());
  const operator = await world.operator();
  const bot = await createBot(operator, { name: 'Inbox' });
  const cli = cliFor(world, operator);
  const page = await browser.signedIn(operator, `/bots/${bot.id}/built-in`);
  const dialog = page.getByRole('dialog');
  const submit = async (name: string) => {
    await dialog.getByRole('button', { name, exact: true }).click();
    await dialog.waitFor({ state: 'detached' });
  };

  await page.getByText('The operator must add SearXNG').waitFor();
  await page.getByRole('switch', { name: 'Delegation' }).click();
  await button(page, 'Add a variable').click();
  await dialog.getByLabel('Name').fill('GH_TOKEN');
  await dialog.getByLabel('Value').fill('plover');
  await submit('Save');
  await page.getByRole('switch', { name: 'Allow SSH' }).click();
  await button(page, 'Add a key').click();
  await dialog.getByRole('textbox').fill(`ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${'B'.repeat(43)} laptop`);
  await submit('Add');
  await page.getByText('never used').scrollIntoViewIfNeeded();
  await checkScreen(page, 'tools');

  await button(page, 'Set up Web search').click();
  await page.getByRole('heading', { name: 'Tool providers' }).waitFor();
  await button(page, 'Set up Web search').click();
  await dialog.getByLabel('Address').fill(standIns.urlOf('searxng'));
  await dialog.getByLabel('US dollars').fill('0');
  await submit('Save');
  await button(page, 'Change Web search').waitFor();
  await checkScreen(page, 'tool-providers');

  await page.goto(`${world.url}/bots/${bot.id}/skills`);
  await page.getByLabel('Search skills').fill('arxiv');
  await button(page, 'Read arxiv').click();
  await dialog.waitFor();
  await checkScreen(page, 'skill-preview');
  await submit('Install');
  await button(page, 'Edit arxiv').click();
  await dialog.getByLabel('SKILL.md').fill('---\nname: arxiv\ndescription: Papers <b>only</b>.\n---\n');
  await submit('Save');
  await page.getByText('Papers <b>only</b>.').waitFor();
  await checkScreen(page, 'skills');

  expect(await cli.json(['tools', 'list'])).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ name: 'search', needs: null }),
      expect.objectContaining({ name: 'delegation', enabled: false }),
    ]),
  );
  expect(await cli.json(['tools', 'variables', 'list'])).toMatchObject([{ name: 'GH_TOKEN' }]);
  expect(await cli.run(['ssh', 'remove-key', 'laptop'])).toMatchObject({ code: 0 });
  expect(await cli.json(['ssh', 'show'])).toMatchObject({ enabled: true, keys: [] });
});
