import { readFile } from 'node:fs/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Person } from '#test/accounts';
import { button, checkScreen, link, type Page, startBrowser, type TestBrowser } from '#test/browser';
import { call, fail, hold, say } from '#test/scripted-model';
import { createBot, openChat, startWorld, type TestBot, type World } from '#test/world';

let world: World;
let browser: TestBrowser;
let owner: Person;
let bot: TestBot;

beforeAll(async () => {
  world = await startWorld();
  [browser, owner] = await Promise.all([startBrowser(world.url), world.signUp('Owner')]);
  bot = await createBot(owner, { name: 'Researcher' });
});
afterAll(() => Promise.all([browser?.close(), world?.close()]));

const composer = (page: Page) => page.getByRole('textbox', { name: 'Message' });
const messages = (page: Page) => page.getByRole('region', { name: 'Messages' });
const chatOn = (page: Page) => openChat(owner, page.url().split('/').at(-1)!);

async function send(page: Page, text: string) {
  await composer(page).fill(text);
  await composer(page).press('Enter');
  await messages(page).getByText(text).waitFor();
  await expect.poll(() => composer(page).inputValue()).toBe('');
}

function giveFile(page: Page, by: 'drop' | 'paste', name: string, bytes = 300) {
  return page.evaluate(`{
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(${bytes})], '${name}'));
    const details = { dataTransfer: data, clipboardData: data, bubbles: true };
    document.querySelector('textarea').dispatchEvent(new ${by === 'drop' ? 'DragEvent' : 'ClipboardEvent'}('${by}', details));
  }`);
}

test('a reply and a draft survive a reload and an outage, later messages queue, and Stop ends a run', async () => {
  const first = hold('The first half, ', 'and the second.');
  const second = hold('Starting on it. ');
  world.model.when('Tell me a story', [first]).when('Then another', [second]);
  const page = await browser.signedIn(owner, `/bots/${bot.id}`);
  await send(page, 'Tell me a story');
  await messages(page).getByText('The first half,').waitFor();
  await send(page, 'Then another');
  await messages(page).getByText('Queued').waitFor();
  await composer(page).fill('Not sent');
  await composer(page).press('Shift+Enter');
  await composer(page).pressSequentially('yet');

  await page.reload();
  await messages(page).getByText('The first half,').waitFor();
  expect(await composer(page).inputValue()).toBe('Not sent\nyet');
  await checkScreen(page, 'chat-streaming');

  await world.kill(world.api);
  await page.getByText('Reconnecting to Roost').waitFor();
  first.release();
  await world.startApi();
  await messages(page).getByText('The first half, and the second.').waitFor();

  await messages(page).getByText('Starting on it.').waitFor();
  await button(page, 'Stop').click();
  await button(page, 'Retry').waitFor();
  expect((await chatOn(page).runs()).map((run) => run.status)).toEqual(['succeeded', 'cancelled']);
  second.release();
});

const REPORT = `## Three findings

The **river** rose by \`1.2 m\`, according to [the gauge](https://example.com/gauge).

| Station | Level |
| --- | --- |
| Upper bridge | 3.4 m |
| Old mill | 2.9 m |

\`\`\`sh
sort levels.csv # by height
\`\`\`

<img src="/planted-html" onerror="document.title='run'"> ![A chart](/planted-image) [Click](javascript:alert(1))`;

test('files go both ways, a tool call opens, and a reply is Markdown that loads and runs nothing', async () => {
  world.model.when('Summarise the levels', [
    call('terminal', { command: 'echo level-$((40 + 2)) | tee summary.txt' }),
    call('mcp__roost__send_file', { path: 'summary.txt' }),
    say(REPORT),
  ]);
  const page = await browser.signedIn(owner, `/bots/${bot.id}`);
  const requested: string[] = [];
  page.on('request', (request) => requested.push(request.url()));

  await composer(page).waitFor();
  const picker = page.locator('input[type=file]');
  await picker.setInputFiles({ name: 'chart.png', mimeType: 'image/png', buffer: await page.screenshot() });
  await giveFile(page, 'drop', 'dropped.csv');
  await giveFile(page, 'paste', 'pasted.txt');
  await giveFile(page, 'drop', 'huge.bin', 21 * 2 ** 20);
  await page.getByText('huge.bin is over the limit of 20 MB.').waitFor();
  await send(page, 'Summarise the levels');

  await button(page, 'Copy the reply').waitFor();
  const [run] = await chatOn(page).runs();
  expect(run?.attachments.map(({ name }) => name)).toEqual(['chart.png', 'dropped.csv', 'pasted.txt']);
  await page.getByRole('cell', { name: 'Old mill' }).waitFor();
  await page.locator('.hljs-comment', { hasText: 'by height' }).waitFor();
  await messages(page).getByText('<img src="/planted-html"').waitFor();
  expect(requested.filter((url) => url.includes('planted'))).toEqual([]);
  expect(await link(page, 'Click').count()).toBe(0);
  await checkScreen(page, 'chat-reply');

  await button(page, /^Run a command/).click();
  await messages(page).getByText('level-42').waitFor();
  await page.getByRole('img', { name: 'chart.png' }).scrollIntoViewIfNeeded();
  await checkScreen(page, 'chat-tool');
  const [download] = await Promise.all([page.waitForEvent('download'), link(page, /^summary\.txt/).click()]);
  expect(await readFile(await download.path(), 'utf8')).toBe('level-42\n');
});

test("a lost acknowledgement makes no second run, and a model's failure is a reason with a retry", async () => {
  world.model.when('Try the forecast', [fail(401)]);
  const chat = await bot.startChat();
  const page = await browser.signedIn(owner, `/bots/${bot.id}/c/${chat.id}`);
  await page.route('**/runs', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await composer(page).fill('Try the forecast');
  await composer(page).press('Enter');
  await page.getByText('Roost does not answer').waitFor();
  expect(await composer(page).inputValue()).toBe('Try the forecast');
  await button(page, 'Send').click();
  await expect.poll(() => composer(page).inputValue()).toBe('');

  await button(page, 'Retry').waitFor();
  const runs = await chat.runs();
  expect(runs.map((run) => run.status)).toEqual(['failed']);
  expect(await messages(page).getByRole('alert').innerText()).toContain(runs[0]?.reason?.fix);
  expect(await button(page, 'Copy the reply').count()).toBe(0);
  await checkScreen(page, 'chat-failed');

  world.model.when('Try the forecast', [say('Sunny.')]);
  await button(page, 'Retry').click();
  await messages(page).getByText('Sunny.').waitFor();
});

test('a run whose worker dies is shown as interrupted, and its retry survives absurdly nested Markdown', async () => {
  const reply = hold('Halfway ');
  world.model.when('Count the boats', [reply]);
  const page = await browser.signedIn(owner, `/bots/${bot.id}`);
  await send(page, 'Count the boats');
  await messages(page).getByText('Halfway').waitFor();
  await world.kill(world.workers[0]!);
  await world.startWorker();
  await messages(page).getByText('Interrupted:').waitFor();
  await checkScreen(page, 'chat-interrupted');

  reply.cut();
  world.model.when('Count the boats', [say(`${'> '.repeat(5000)}Eleven.`)]);
  await button(page, 'Retry').click();
  await messages(page).getByText('Eleven.').waitFor();
});

/** React gives an element new props whenever it draws it, so this counts the turns drawn since the last call. */
const redrawnTurns = (page: Page) =>
  page.evaluate(`[...document.querySelectorAll('article')].filter((turn) => {
    const [before, now] = [turn.seenProps, turn[Object.keys(turn).find((key) => key.startsWith('__reactProps'))]];
    return before !== (turn.seenProps = now);
  }).length`);

test('5,000 messages open at their end and scroll back to the first, with few in the page and none redrawn', async () => {
  const chat = await bot.startChat();
  await world.sql(
    `WITH counted AS (UPDATE conversations SET last_seq = 2500 WHERE id = $1 RETURNING *)
     INSERT INTO runs (id, workspace_id, bot_id, conversation_id, seq, origin, author_name, text, status, created_at, finished_at)
     SELECT gen_random_uuid(), workspace_id, bot_id, id, seq, 'chat', 'Owner', 'Note ' || seq, 'succeeded', '2020-01-01', '2020-01-01'
     FROM counted, generate_series(1, 2500) seq`,
    [chat.id],
  );
  const reply = hold('It begins. ', `${'A line.\n\n'.repeat(30)}It ends.`);
  const later = hold('Once more. ', `${'A line.\n\n'.repeat(30)}The end.`);
  world.model.when('Go on', [reply]).when('And again', [later]);
  const page = await browser.signedIn(owner, `/bots/${bot.id}/c/${chat.id}`);
  const note = (text: string) => messages(page).getByText(text, { exact: true });
  const topOf = async (text: string) => (await note(text).boundingBox())?.y ?? Infinity;
  const inView = (text: string) =>
    expect.poll(async () => Math.abs((await topOf(text)) - 400)).toBeLessThan(320);
  const turns = () => page.getByRole('article').count();
  await inView('Note 2500');
  expect(await turns()).toBeLessThan(40);

  await send(page, 'Go on');
  await inView('It begins.');
  await page.getByText('Awake', { exact: true }).waitFor();
  await redrawnTurns(page);
  await composer(page).pressSequentially('Typing');
  expect(await redrawnTurns(page)).toBe(0);
  reply.release();
  await inView('It ends.');
  expect(await redrawnTurns(page)).toBe(1);

  // The reader's place holds while a failed page is fetched again, and while a reply grows below.
  await send(page, 'And again');
  await inView('Once more.');
  await page.route('**/runs?*', (route) => route.abort(), { times: 1 });
  await messages(page).evaluate((pane) => pane.scrollBy(0, -9000));
  await button(page, 'Try again').waitFor();
  const watched = await page.getByRole('article').nth(5).locator('p').first().innerText();
  const place = await topOf(watched);
  await Promise.all([page.waitForResponse('**/runs?*'), button(page, 'Try again').click()]);
  later.release();
  await note('The end.').waitFor();
  expect(await topOf(watched)).toBeCloseTo(place, -1);

  await messages(page).press('Home');
  await inView('Note 1');
  expect(await turns()).toBeLessThan(40);
  await button(page, 'Go to the latest message').click();
  await inView('The end.');
});

test('conversations are renamed, found and deleted by keyboard', async () => {
  const other = await createBot(owner);
  const [chat] = await Promise.all([other.startChat(), other.startChat()]);
  const page = await browser.signedIn(owner, `/bots/${other.id}/c/${chat.id}`);
  const choose = async (option: string) => {
    await page.locator(`a[href$="${chat.id}"]`).press('Tab');
    await page.keyboard.press('Enter');
    await page.getByRole('menuitem', { name: option }).press('Enter');
  };
  await choose('Rename');
  await page.getByLabel('Title', { exact: true }).fill('Harbour walls');
  await page.keyboard.press('Enter');
  await expect.poll(() => page.title()).toBe('Harbour walls · Roost');

  await page.locator('[aria-label="Options for Harbour walls"]:focus').waitFor();

  await page.getByRole('searchbox').fill('harb');
  await link(page, 'Untitled').waitFor({ state: 'detached' });
  await choose('Delete');
  await button(page, 'Delete').press('Enter');
  await page.getByText('No title or message matches.').waitFor();
  expect(page.url()).not.toContain(chat.id);
});
