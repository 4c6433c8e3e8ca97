import { afterAll, expect, test } from 'vitest';
import { inboxOf, readTool, send, sendTool, setUpOffice } from '#test/approvals';
import { button, checkScreen, link, startBrowser } from '#test/browser';
import { schedulesOf } from '#test/schedules';
import { call, say } from '#test/scripted-model';
import { createBot, startWorld } from '#test/world';

const world = await startWorld({ env: { ROOST_APPROVAL_HOLD_SECONDS: '0' } });
const browser = await startBrowser(world.url);
afterAll(() => Promise.all([browser.close(), world.close()]));

const MARKUP = '<img src=x onerror=alert(1)>';

test('an owner answers in the conversation and the inbox, reviews a changed tool and sets the rules', async () => {
  const { owner, bot, server, connection, inbox, script, sent, policies } = await setUpOffice(world);
  const chat = await bot.startChat();
  await chat.ask(
    script(send('a@example.com', `${MARKUP}\u202E`), send('b@example.com'), send('c@example.com')),
  );
  const page = await browser.signedIn(owner, `/bots/${bot.id}/c/${chat.id}`);
  const card = page
    .getByRole('group', { name: /wants to send with office/ })
    .filter({ hasText: 'a@example.com' });
  expect(await card.locator('dl').innerText()).toContain(`${MARKUP}\\u{202e}`);
  await card.getByText('Exact call').click();
  expect(await card.locator('pre').innerText()).toMatch(/^send \{\s+"to": "a@example.com"/);
  await page.locator('textarea').pressSequentially('yes a');
  await page.keyboard.press('Enter');
  await expect.poll(async () => (await chat.runs()).length).toBe(2);
  expect(await inbox.pending()).toHaveLength(3);
  await checkScreen(page, 'approval-cards');
  await card.getByRole('button', { name: 'Allow once' }).click();
  await card.getByText('Allowed and done').waitFor();

  await link(page, /^Inbox/).click();
  await button(page, 'Allow selected').waitFor();
  await page.getByLabel('Select all').press('Space');
  await checkScreen(page, 'inbox');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await expect.poll(sent).toHaveLength(3);

  server.setTools([{ ...readTool, description: MARKUP }, sendTool]);
  await connection.test();
  await page.goto(`/w/${owner.workspaceId}`);
  await page.getByText('What your bots did').waitFor();
  await link(page, 'Open').click();
  await page.getByText(`+ "description": "${MARKUP}"`).waitFor();
  await button(page, 'Add a rule for send').click();
  await page.getByLabel('Value').fill('a@example.com');
  await button(page, 'Add the rule').click();
  await page.getByText('Rule: allow when to is a@example.com').scrollIntoViewIfNeeded();
  await checkScreen(page, 'policies');
  await button(page, 'Accept read').click();
  await expect.poll(policies).toMatchObject([{ held: null }, { rules: [{ policy: 'allow' }] }]);

  await link(page, 'Activity').click();
  await page.getByLabel('Search activity').fill('onerror');
  await expect.poll(() => page.getByText('office · Send').count()).toBe(1);
  await checkScreen(page, 'activity');

  await page.goto(`/w/${owner.workspaceId}/bots/${bot.id}/settings`);
  await page.getByLabel('Allow hosts').fill('Docs.example.com');
  await button(page, 'Add to the list').click();
  await button(page, 'Remove docs.example.com').waitFor();
  await checkScreen(page, 'network-rules');

  await page.goto(`/w/${owner.workspaceId}/account/notices`);
  await page.getByLabel('Address').fill('https://hooks.example.com/roost');
  await button(page, 'Add the webhook').click();
  expect(await page.getByLabel('Signing secret').inputValue()).toMatch(/^whsec_/);
});

test('a late yes to a schedule makes it for the time on its card', async () => {
  const owner = await world.signUp();
  const bot = await createBot(owner);
  const job = { action: 'create', schedule: 'in 90m', name: 'Rent\nWhen: never', prompt: `Pay ${MARKUP}` };
  world.model.when('Remind me', [
    call('read_file', { path: 'mail.txt' }),
    call('mcp__roost__cronjob', job),
    say('That waits for you.'),
  ]);
  const chat = await bot.startChat();
  await chat.ask('Remind me');
  const { subject } = await inboxOf(owner).next();
  const page = await browser.signedIn(owner, `/bots/${bot.id}/c/${chat.id}`);
  const card = page.getByRole('group', { name: /wants to make a schedule/ });
  const shown = await card.locator('pre').innerText();
  expect(shown).toContain('Name: Rent When: never\n');
  expect(shown).toContain(`Task: Pay ${MARKUP}`);
  await checkScreen(page, 'schedule-approval');
  await card.getByRole('button', { name: 'Allow', exact: true }).click();
  await card.getByText('Allowed and done').waitFor();
  const { when } = JSON.parse((subject as { plan: string }).plan).change;
  expect(await schedulesOf(owner, bot)).toMatchObject([{ nextRunAt: new Date(when).toISOString() }]);
});
