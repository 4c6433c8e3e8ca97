import { afterAll, expect, test } from 'vitest';
import { allowHosts, connect } from '#test/connections';
import { startEverything } from '#test/mcp-servers';
import { call, say } from '#test/scripted-model';
import { createBot, startWorld } from '#test/world';

const [world, everything] = await Promise.all([startWorld(), startEverything()]);
afterAll(() => Promise.all([world.close(), everything.close()]));

test('a bot calls a tool of server-everything', async () => {
  const owner = await world.signUp();
  await allowHosts(world, owner, everything.url);
  const bot = await createBot(owner);
  const { url, token, ca } = everything;
  const connection = await connect(owner, {
    name: 'every-thing',
    server: { url, token, ca },
    trusted: true,
    botIds: [bot.id],
  });
  expect(connection).toMatchObject({ status: 'connected', auth: 'key' });
  world.model.when('sum-it', [call('mcp__every_thing__get_sum', { a: 2, b: 3 }), say('Done.')]);
  const run = await bot.ask('sum-it');
  expect(run.tools).toMatchObject([
    { name: 'get-sum', state: 'succeeded', output: expect.stringContaining('5') },
  ]);
});
