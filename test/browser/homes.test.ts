import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { writeZip } from '#archives';
import type { Person } from '#test/accounts';
import { button, checkScreen, link, startBrowser, type TestBrowser } from '#test/browser';
import { homeOf } from '#test/homes';
import { createBot, startWorld, type World } from '#test/world';

let world: World;
let browser: TestBrowser;
let owner: Person;

beforeAll(async () => {
  world = await startWorld();
  [browser, owner] = await Promise.all([startBrowser(world.url), world.signUp()]);
});
afterAll(() => Promise.all([browser?.close(), world?.close()]));

test('the owner edits the memory, sees what the bot made of it, and undoes that', async () => {
  const bot = await createBot(owner);
  const page = await browser.signedIn(owner, `/bots/${bot.id}/memory`);
  await page.getByLabel('Notes').fill('The owner drinks green tea.');
  await button(page, 'Save').first().click();
  await page.getByText('The bot has it from').waitFor();
  await checkScreen(page, 'memory');

  await homeOf(world, owner, bot).use('memory', {
    action: 'replace',
    target: 'memory',
    old_text: 'tea',
    content: 'The owner drinks mud.',
  });
  await link(page, 'History').click();
  await button(page, 'View').first().click();
  await page.getByText('+The owner drinks mud.').waitFor();
  await checkScreen(page, 'history-diff');
  await button(page, 'Close').click();
  await button(page, 'Undo').first().click();
  await page.getByText('Undid a change to memory').waitFor();
  await checkScreen(page, 'history');
  await link(page, 'Memory').click();
  await expect.poll(() => page.getByLabel('Notes').inputValue()).toBe('The owner drinks green tea.');
});

test('an uploaded page is shown as text, and opening its address only downloads it', async () => {
  const bot = await createBot(owner);
  const page = await browser.signedIn(owner, `/bots/${bot.id}/files`);
  const html = "<script>localStorage.ran = 'yes'</script>";
  await page
    .locator('input[type=file]')
    .setInputFiles({ name: 'page.html', mimeType: 'text/html', buffer: Buffer.from(html) });
  await button(page, 'page.html').waitFor();
  await checkScreen(page, 'files');
  await button(page, 'page.html').click();
  await page.getByText(html).waitFor();
  const address = await link(page, 'Download').getAttribute('href');
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.evaluate(`location.href = '${address}'`),
  ]);
  expect(download.suggestedFilename()).toBe('page.html');
  expect(await page.evaluate('localStorage.ran')).toBeUndefined();
});

test('an import ends with its checklist, and deleting the workspace takes the bot with it', async () => {
  const files = {
    'memories/MEMORY.md': 'Likes ferns.',
    '.env': 'SOME_KEY=value',
    'plugins/extra/plugin.yaml': 'name: extra',
  };
  const archive = await buffer(
    writeZip(Object.entries(files).map(([path, text]) => ({ path, content: () => [Buffer.from(text)] }))),
  );
  const admin = await world.signUp('admin');
  const page = await browser.signedIn(admin, '/bots/new');
  await link(page, 'Import from Hermes').click();
  await page
    .getByLabel('Archive')
    .setInputFiles({ name: 'backup.zip', mimeType: 'application/zip', buffer: archive });
  await page.getByLabel('Name').fill('Moved');
  await button(page, 'Import').click();
  await page.getByText('SOME_KEY').waitFor();
  await checkScreen(page, 'import');

  const workspaces = () => world.sql('SELECT name FROM workspaces WHERE id = $1', [admin.workspaceId]);
  await link(page, 'Workspace').click();
  await link(page, 'General').click();
  await button(page, 'Delete workspace').click();
  await page.getByLabel("Type the workspace's name").fill((await workspaces())[0].name);
  await button(page, 'Delete for good').click();
  await expect.poll(workspaces).toEqual([]);
});
