import assert from 'node:assert/strict';
import type { Browser, Page } from 'playwright-core';
import { dataOf } from '#api-client';
import { CLIENT_HEADER } from '#contracts/accounts';
import { type Bot, connect, createBot } from '../bots.ts';
import { open, reaction, scriptBytes, scrollBackTo, scrollUp, startBrowser, visit } from '../browser.ts';
import { startEcho } from '../echo.ts';
import { atMost, type Figure, within } from '../figure.ts';
import { install, type Installation } from '../installation.ts';
import { interleave, median, timed } from '../measure.ts';
import { type Order, writeOrder } from '../model.ts';
import { seedBots, seedTurns } from '../seed.ts';
import { ask } from '../turn.ts';

const FIRST_MESSAGE = 'The very first message';
const REPLY = `Here is **what I found**, with [a source](https://example.com):

- The first point, which runs on for about as long as one does in a real reply from a model.
- The second, with some \`code\` in it.

\`\`\`python
print(sum(level for level in levels if level > 3))
\`\`\``;

interface Workspace {
  root: string;
  bot: Bot;
  connectionId: string;
}

/** Its conversation has a tool result of `resultLength`, with `turns` replies in Markdown before it. */
async function furnish(
  stack: AsyncDisposableStack,
  roost: Installation,
  size: { tools: number; turns: number; resultLength: number },
): Promise<Workspace> {
  const [one, many] = [stack.use(await startEcho()), stack.use(await startEcho(size.tools))];
  const bot = stack.use(await createBot(roost, [await connect(roost, 'echo', { url: one.url })]));
  const here = `conversation_id = '${bot.conversationId}'`;
  await ask(bot.send);
  await roost.sql(`UPDATE run_parts SET body = body || jsonb_build_object('text', $$${REPLY}$$::text)
    WHERE run_id IN (SELECT id FROM runs WHERE ${here})`);
  await seedTurns(roost, bot, size.turns - 2);
  await roost.sql(`UPDATE runs SET text = '${FIRST_MESSAGE}' WHERE ${here} AND seq = 1`);
  const input = { text: 'result', pad: size.resultLength, filler: ' abc' };
  await bot.send(writeOrder({ nonce: 'last', call: { name: 'mcp__echo__echo', input } }), () => {});
  await roost.sql(`UPDATE run_parts SET body = body || '{"text": "The latest reply"}'
    WHERE body->>'type' = 'text' AND run_id = (SELECT id FROM runs WHERE ${here} AND seq = ${size.turns})`);
  const connectionId = await connect(roost, 'tools', { url: many.url });
  return { root: `/w/${roost.workspaceId}`, bot, connectionId };
}

const chatOf = ({ root, bot }: Workspace): string => `${root}/bots/${bot.id}/c/${bot.conversationId}`;

const SCREENS: Record<string, [address: (workspace: Workspace) => string, shows: string]> = {
  'Home, with 1,000 bots': [({ root }) => root, 'A general assistant.'],
  '1,000 connections': [({ root }) => `${root}/connections`, 'Connected'],
  "A bot's apps, with 1,000 to choose from": [({ root, bot }) => `${root}/bots/${bot.id}/tools`, 'Connected'],
  'A connection with 1,000 tools': [
    ({ root, connectionId }) => `${root}/connections/${connectionId}`,
    'Only reads',
  ],
  'A conversation of 5,000 messages': [chatOf, 'The latest reply'],
};

async function send(page: Page, order: Omit<Order, 'nonce'> = {}): Promise<number> {
  const nonce = crypto.randomUUID();
  await page.locator('textarea').fill(writeOrder({ nonce, ...order }));
  return reaction(page, () => page.keyboard.press('Enter'), nonce);
}

async function scrolling(page: Page, workspace: Workspace): Promise<Figure[]> {
  await open(page, chatOf(workspace), 'The latest reply');
  const frames = (await scrollUp(page, 300, 100)).toSorted((a, b) => a - b);
  const backMs = await scrollBackTo(page, FIRST_MESSAGE);
  const work = 'Web: a frame while scrolling back at 100 pixels a frame';
  return [
    { work: `${work}, median`, unit: 'ms', ours: median(frames), target: atMost(17) },
    { work: `${work}, 95th percentile`, unit: 'ms', ours: frames[285]!, target: atMost(34) },
    { work: 'Web: back to the first of 5,000 messages', unit: 's', ours: backMs / 1000 },
    { work: 'Web: elements in the page then', unit: '', ours: await page.locator('*').count() },
  ];
}

async function newcomer(browser: Browser, baseURL: string, serverUrl: string): Promise<number> {
  await using page = await visit(browser, { baseURL });
  const press = (role: 'button' | 'link', name: string): Promise<void> =>
    page.getByRole(role, { name, exact: true }).first().click();
  const ms = await timed(async () => {
    await page.goto('/sign-up');
    await page.getByLabel('Your name').fill('newcomer');
    await page.getByLabel('Email').fill('newcomer@example.com');
    await page.getByLabel('Password').fill(crypto.randomUUID());
    await press('button', 'Create account');
    await press('link', 'Create a bot');
    await press('button', 'Create bot');
    await press('link', 'Tools');
    await press('button', 'Add a connection');
    await page.getByRole('dialog').getByLabel('Name', { exact: true }).fill('echo');
    await page.getByRole('textbox', { name: 'Address' }).fill(serverUrl);
    await press('button', 'Connect');
    await page.getByText('Connected, with').waitFor();
    await press('button', 'Done');
    await press('link', 'Chat');
    await send(page, { call: { name: 'mcp__echo__echo', input: { text: 'through the app' } } });
  });
  assert.match(await page.getByRole('article').innerText(), /"output":.*through the app/s);
  return ms / 1000;
}

/** It has an installation of its own, since it fills one with bots. */
export async function web(): Promise<Figure[]> {
  await using stack = new AsyncDisposableStack();
  const server = stack.use(await startEcho());
  const roost = stack.use(
    await install({ ROOST_SIGNUP: 'open', ROOST_PRIVATE_HOSTS: new URL(server.url).host }),
  );
  const second = await dataOf(roost.api.POST('/api/workspaces', { body: { name: 'Small' } }));
  const large = await furnish(stack, roost, { tools: 1000, turns: 2500, resultLength: 2 ** 20 });
  const small = await furnish(
    stack,
    { ...roost, workspaceId: second.id },
    { tools: 10, turns: 5, resultLength: 100 },
  );
  await seedBots(roost, large.bot, 10_000);
  await roost.sql('ANALYZE');

  const browser = stack.use(await startBrowser());
  const page = await visit(browser, { baseURL: roost.url });
  const headers = { [CLIENT_HEADER]: 'bench' };
  await page.request.post('/api/auth/sign-in', { data: roost.account, headers, failOnStatusCode: true });
  const storageState = await page.context().storageState();

  let bytes = 0;
  const { firstLoad } = await interleave(
    { rounds: 3 },
    {
      async firstLoad() {
        await using fresh = await visit(browser, { baseURL: roost.url, storageState });
        const ms = await open(fresh, small.root, 'A general assistant.');
        bytes = await scriptBytes(fresh);
        return ms;
      },
    },
  );
  const figures: Figure[] = [
    { work: 'Web: Home, with an empty cache', unit: 'ms', ours: firstLoad },
    { work: 'Web: the script that it loads, compressed', unit: 'kB', ours: bytes / 1000 },
  ];

  async function compare(work: string, time: (workspace: Workspace) => Promise<number>): Promise<void> {
    const { ours, few } = await interleave(
      { rounds: 3, warmUps: 0 },
      { ours: () => time(large), few: () => time(small) },
    );
    const peer = { name: 'A small workspace', value: few };
    figures.push({ work: `Web: ${work}`, unit: 'ms', ours, peer, target: within(2) });
  }
  for (const [name, [address, shows]] of Object.entries(SCREENS))
    await compare(name, (workspace) => open(page, address(workspace), shows));
  await compare('opening a tool result of 1 MB', async (workspace) => {
    await open(page, chatOf(workspace), 'The latest reply');
    return reaction(
      page,
      () => page.getByRole('button', { name: /^echo/ }).click(),
      'result abc abc abc abc abc abc abc abc abc',
    );
  });
  figures.push(...(await scrolling(page, large)));
  await compare('from Enter to the first word, after 5,000 messages', async (workspace) => {
    await open(page, chatOf(workspace), 'The latest reply');
    return send(page);
  });
  await page.close();

  const ours = await newcomer(browser, roost.url, server.url);
  return [
    ...figures,
    { work: 'Web: from sign-up to an answer that uses an app, with no time to think', unit: 's', ours },
  ];
}
