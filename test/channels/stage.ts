import type { PlatformName } from '#chat-platforms';
import type { Person } from '#test/accounts';
import { type ChatPlatforms, pairedChannel, startChatPlatforms, type TestChannel } from '#test/channels';
import { say, type Step } from '#test/scripted-model';
import { startStandInInternet } from '#test/stand-in-internet';
import { createBot, startWorld, type TestBot, type World } from '#test/world';

export const PLATFORMS = ['telegram', 'slack', 'discord'] as const;

/** One bot on all three platforms, paired with its owner on each. */
export const stage = { channels: {} } as {
  world: World;
  internet: Awaited<ReturnType<typeof startStandInInternet>>;
  platforms: ChatPlatforms;
  owner: Person;
  bot: TestBot;
  channels: Record<PlatformName, TestChannel>;
};

export async function openStage() {
  stage.platforms = await startChatPlatforms();
  stage.internet = await startStandInInternet();
  stage.world = await startWorld({
    env: { ...stage.platforms.env, ...stage.internet.env, ROOST_APPROVAL_HOLD_SECONDS: '0' },
  });
  stage.owner = await stage.world.signUp();
  stage.bot = await createBot(stage.owner);
  await Promise.all(
    PLATFORMS.map(async (name) => {
      stage.channels[name] = await pairedChannel(stage.owner, stage.bot, stage.platforms[name]);
    }),
  );
}

export async function closeStage() {
  await stage.world?.close();
  await Promise.all([stage.platforms?.close(), stage.internet?.close()]);
}

export const on = (name: PlatformName) => ({
  ...stage,
  chat: stage.platforms[name],
  channel: stage.channels[name],
});

let count = 0;

/** A message that no other test sends, and the answer that the model gives it after these steps. */
export function exchange(...steps: Step[]) {
  const [text, answer] = [`Question ${++count}x`, `Answer ${count}x`];
  stage.world.model.when(text, [...steps, say(answer)]);
  return { text, answer };
}

export const runsOf = (text: string) =>
  stage.world.sql('SELECT * FROM runs WHERE position($1 IN text) > 0', [text]);
