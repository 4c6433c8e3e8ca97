import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { freePort } from '#local-services';
import type { Person } from '#test/accounts';
import { inboxOf } from '#test/approvals';
import { accessTo, connectClient, makeToken, overStdio } from '#test/bridge';
import { createFullBot, type FullWorld, startFullWorld } from '#test/full-bot';
import { AUDIO, PICTURE } from '#test/tool-stand-ins';
import { CLARIFY_ANSWER, TOOL_USES } from '#test/tool-uses';
import type { TestBot } from '#test/world';

let world: FullWorld;
let owner: Person;
let bot: TestBot;

beforeAll(async () => {
  world = await startFullWorld({ env: { HERMES_MCP_MAX_OUTPUT: '20000' } });
  owner = await world.signUp();
});
beforeEach(async () => {
  bot ??= await createFullBot(world, owner);
});
afterAll(() => world?.close());

const toolsToken = () => makeToken(owner, bot, accessTo(['tools', 'approvals']));
const answering = (answer: string) => () => ({ action: 'accept', content: { answer } });
const isAwake = async () =>
  (await world.sql('SELECT FROM bot_leases WHERE bot_id = $1 AND expires_at > now()', [bot.id])).length > 0;

test('each built-in tool does its job through MCP', { timeout: 240_000 }, async () => {
  const client = await connectClient(
    2,
    overStdio(world, owner, ['--tools', 'agent']),
    answering(CLARIFY_ANSWER),
  );
  expect((await client.tools()).map(({ name }) => name).sort()).toEqual(
    [...new Set(TOOL_USES.map(({ tool }) => tool))].sort(),
  );

  const inbox = inboxOf(owner);
  const texts: string[] = [];
  const media: Record<string, unknown> = {};
  for (const { tool, input, shows } of TOOL_USES) {
    const calling = client.call(tool, input(texts));
    if (tool === 'execute_code') await inbox.allow(await inbox.next());
    const { text, content, isError } = await calling;
    expect.soft({ text, isError }, tool).toEqual({ text: expect.stringMatching(shows), isError: false });
    texts.push(text);
    media[tool] = content.find(({ type }) => type !== 'text');
  }
  expect(media).toMatchObject({
    text_to_speech: { type: 'audio', mimeType: 'audio/mpeg', data: AUDIO.toString('base64') },
    image_generate: { type: 'image', mimeType: 'image/png', data: PICTURE.toString('base64') },
    browser_vision: { type: 'image' },
  });
  await expect
    .poll(async () => (await inbox.activity()).find(({ name }) => name === 'patch')?.actor)
    .toContain('roost mcp serve');
});

test('a recursive delete waits for the owner, whom the client cannot stand in for', async () => {
  const client = await connectClient(1, await toolsToken());
  const inbox = inboxOf(owner);
  const isThere = async () =>
    (await client.call('terminal', { command: 'test -d nest && echo there-$((6 * 7))' })).text.includes(
      'there-42',
    );
  await client.call('terminal', { command: 'mkdir -p nest/eggs' });

  const denied = client.call('terminal', { command: 'rm -rf nest' });
  const { id } = await inbox.next();
  expect(await client.json('permissions_respond', { id, decision: 'allow-once' })).toMatchObject({
    code: 'own_request',
  });
  await inbox.deny({ id });
  expect(await denied).toMatchObject({ isError: true, text: expect.stringContaining('denied') });

  const allowed = client.call('terminal', { command: 'rm -rf nest' });
  const approval = await inbox.next();
  expect(await isThere()).toBe(true);
  await inbox.allow(approval);
  expect((await allowed).isError).toBe(false);
  expect(await isThere()).toBe(false);
});

test("a question goes to the inbox, or to the client's user, also when each request meets another API", async () => {
  const token = await toolsToken();
  const asked = (await connectClient(2, token)).call('clarify', { question: 'Which pond?' });
  await inboxOf(owner).allow(await inboxOf(owner).next(), { note: 'The north one' });
  expect((await asked).text).toContain('The north one');

  const port = String(await freePort());
  await world.startApi({ ROOST_PORT: port, ROOST_PUBLIC_URL: world.url, ROOST_SSH_PORT: 'off' });
  const callsElsewhere: typeof fetch = (url, init) =>
    fetch(
      (init?.body as string | undefined)?.includes('tools/call')
        ? Object.assign(new URL(url as URL), { port })
        : url,
      init,
    );
  const client = await connectClient(1, { ...token, fetch: callsElsewhere }, answering('The south one'));
  expect((await client.call('clarify', { question: 'Which pond?' })).text).toContain('The south one');

  const stopper = new AbortController();
  const sleeping = client.call('terminal', { command: 'sleep 777' }, { signal: stopper.signal });
  const sleepers = async () =>
    (await client.call('terminal', { command: 'cat /proc/*/cmdline | tr "\\0" " " | grep -c "sleep 77[7]"' }))
      .text;
  await expect.poll(sleepers).toMatch(/"output": "[1-9]/);
  stopper.abort();
  await expect(sleeping).rejects.toThrow('aborted');
  await expect.poll(sleepers).toContain('"output": "0"');
});

test('each client has a lasting sandbox of its own, and long output is cut with a notice', async () => {
  const token = await toolsToken();
  await (await connectClient(2, token)).call('terminal', { command: 'export BIRD=egret' });
  // As a snapshot does when it finds that the bot has changed its memory.
  await world.sql(
    `WITH noted AS (UPDATE bot_homes SET knowledge = 'changed' WHERE bot_id = $1)
     UPDATE bots SET revision = revision + 1 WHERE id = $1`,
    [bot.id],
  );
  const [same, other] = [await connectClient(1, token), await connectClient(1, await toolsToken())];
  expect((await same.call('terminal', { command: 'echo $BIRD' })).text).toContain('egret');
  expect((await other.call('terminal', { command: 'echo $BIRD' })).text).not.toContain('egret');
  await expect(same.call('absent')).rejects.toMatchObject({ code: -32_602 });
  const { text } = await same.call('terminal', { command: 'seq 6000' });
  expect(text.slice(20_000)).toMatch(/^\s*\[Cut: these are the first 20000 of \d+ characters.\]$/);
});

test("sleep, revocation and the owner's deactivation each end a sandbox, and the last two its streams", async () => {
  await bot.sleep();
  await expect.poll(isAwake).toBe(false);
  const busyClient = async () => {
    const token = await toolsToken();
    const client = await connectClient(2, token);
    const open = Promise.all([
      client.call('terminal', { command: `touch ${token.id}; sleep 150` }),
      client.call('events_wait', { timeout_ms: 300_000 }),
    ]);
    await expect
      .poll(async () => (await client.call('terminal', { command: 'ls' })).text)
      .toContain(token.id);
    return { ...token, open };
  };

  const revoked = await busyClient();
  await revoked.revoke();
  expect(await revoked.open).toMatchObject([
    { isError: true },
    { text: expect.stringContaining('access has ended') },
  ]);
  await expect.poll(isAwake).toBe(false);

  const orphaned = await busyClient();
  await (
    await world.operator()
  ).api.PATCH('/api/admin/people/{userId}', {
    params: { path: { userId: owner.id } },
    body: { deactivated: true },
  });
  expect(await orphaned.open).toMatchObject([
    { isError: true },
    { text: expect.stringContaining('access has ended') },
  ]);
  await expect.poll(isAwake).toBe(false);
});
