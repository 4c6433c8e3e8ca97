import { Redis } from 'ioredis';
import { expect, test } from 'vitest';
import { exchange, on, PLATFORMS, runsOf, stage } from './stage.ts';

const holders = async () =>
  (await stage.world.sql('SELECT DISTINCT worker_id FROM chat_accounts WHERE leased_until > now()')).map(
    (row) => row.worker_id,
  );

/** Each of these was made one run, and got one answer. */
async function answeredOnce(
  asked: ({ platform: (typeof PLATFORMS)[number] } & ReturnType<typeof exchange>)[],
) {
  for (const { platform, answer } of asked) await on(platform).channel.says(answer);
  for (const { platform, text, answer } of asked) {
    expect(await runsOf(text)).toHaveLength(1);
    expect(on(platform).channel.saying(answer)).toHaveLength(1);
  }
}

const writeEverywhere = () =>
  PLATFORMS.map((platform) => {
    const asked = exchange();
    on(platform).chat.write({ text: asked.text });
    return { platform, ...asked };
  });

export function recoveryStories() {
  test('a repeated update and messages during downtime get one answer each, with Valkey wiped', async () => {
    const { world, chat, channel } = on('telegram');
    const first = { platform: 'telegram' as const, ...exchange() };
    chat.write({ text: first.text });
    await channel.says(first.answer);
    await channel.drained();

    await world.kill(world.workers[0]);
    chat.redeliver();
    const missed = writeEverywhere();
    // The code runs out before anybody listens again, but it was sent in time.
    const slack = on('slack');
    slack.chat.write({ from: 'stranger', text: (await slack.channel.newCode('guest')).code });
    await world.sql(`UPDATE chat_pairing_codes SET expires_at = now() + interval '5 milliseconds'`);
    const valkey = new Redis(world.env.ROOST_VALKEY_URL!);
    await valkey.flushall();
    valkey.disconnect();
    await world.startWorker(0);
    await answeredOnce([...missed, first]);
    await slack.channel.says('You are paired', slack.chat.privateChat('stranger'));
  });

  test('two workers give one listener, which a draining worker hands over', async () => {
    const { world, bot } = stage;
    const [first] = await holders();
    const fences = () => world.sql('SELECT fence FROM chat_accounts ORDER BY id');
    const before = await fences();
    await world.startWorker(1);
    await bot.sleep();
    await expect.poll(async () => (await bot.show()).awake).toBe(false);
    expect([await holders(), await fences()]).toEqual([[first], before]);
    await expect.poll(() => PLATFORMS.map((platform) => on(platform).chat.listeners)).toEqual([1, 1, 1]);

    await world.workers[0].stop();
    await answeredOnce(writeEverywhere());
    expect(await holders()).not.toContain(first);
    await expect.poll(() => PLATFORMS.map((platform) => on(platform).chat.listeners)).toEqual([1, 1, 1]);
  });

  test("a dead worker's accounts are taken over, and what it was sending is not sent again", async () => {
    const { world, chat, channel } = on('discord');
    for (const platform of PLATFORMS) await on(platform).channel.drained();
    // A short lease makes it look for free accounts more often.
    await world.startWorker(0, { ROOST_LEASE_SECONDS: '10' });
    await world.kill(world.workers[1]);
    const [last] = await channel.outbox();
    await world.sql(
      `UPDATE chat_outbox SET state = 'sending', finished_at = NULL, message_ids = '{}' WHERE id = $1`,
      [last.id],
    );
    const delivered = chat.delivered().length;
    await world.sql('UPDATE chat_accounts SET leased_until = now()');

    chat.write({ text: '!new' });
    await channel.says('Your next message starts');
    expect(await channel.outbox('undelivered')).toContainEqual(
      expect.objectContaining({ id: last.id, state: 'unknown' }),
    );
    await channel.drained();
    expect(chat.delivered()).toHaveLength(delivered + 1);
  });
}
