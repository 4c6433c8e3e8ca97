import { expect, onTestFinished, test } from 'vitest';
import { button, checkScreen, startBrowser } from '#test/browser';
import { openChannel } from '#test/channels';
import { cliFor } from '#test/cli';
import { on } from './stage.ts';

/** Each takes an account away and sets it up again. */
export function setUpStories() {
  test('from the terminal', async () => {
    const { chat, channel, channels, world, owner } = on('slack');
    const cli = cliFor(world, owner);
    await channel.remove();
    await expect.poll(() => chat.listeners).toBe(0);
    const input = `${chat.credentials.botToken}\r\n${chat.credentials.appToken}\r\n`;
    const added = await cli.json(['channels', 'add', 'slack', '--token-stdin'], { input });
    channels.slack = openChannel(owner, on('slack').bot, chat, added.id);
    await channels.slack.connected();

    const { stdout, stderr } = await cli.run(['channels', 'pair', 'slack']);
    expect(stderr).toContain('its memory');
    chat.write({ text: stdout });
    await expect.poll(async () => (await channels.slack.show()).chats).toHaveLength(1);
    expect(await cli.json(['channels', 'chats'])).toContainEqual(
      expect.objectContaining({ target: channel.target, role: 'owner' }),
    );
  });

  test('in the workspace', async () => {
    const { chat, channel, channels, world, owner, bot } = on('telegram');
    await channel.remove();
    const browser = await startBrowser(world.url);
    onTestFinished(() => browser.close());
    const page = await browser.signedIn(owner, `/bots/${bot.id}/channels`);
    await button(page, 'Set up Telegram').click();
    await page.getByLabel('Bot token').fill('1:wrong');
    await button(page, 'Test and save').click();
    await page.getByText('Telegram does not accept the bot token.').waitFor();
    await checkScreen(page, 'channels-set-up');
    await page.getByLabel('Bot token').fill(chat.credentials.botToken);
    await button(page, 'Test and save').click();

    const telegram = page.locator('section', {
      has: page.getByRole('heading', { name: 'Telegram', exact: true }),
    });
    await telegram.getByRole('button', { name: 'Pair', exact: true }).click();
    await page.getByText('A bot has one memory and one history.').waitFor();
    await button(page, 'Make a code').click();
    chat.failNextSend('no_access');
    chat.write({ text: await page.getByLabel('Pairing code').inputValue() });
    chat.write({ text: 'Hello', in: chat.group, mention: true });
    await page.getByText('owner is paired.').waitFor();
    await page.keyboard.press('Escape');
    await telegram.getByRole('button', { name: 'Test' }).click();
    await page.getByText('Telegram accepts the token').waitFor();
    await page.getByText('Waits for you').waitFor();
    await checkScreen(page, 'channels');

    await telegram.getByRole('button', { name: 'Outbox 1 not confirmed' }).click();
    await page.getByText('may not write in that Telegram chat').waitFor();
    await page.getByText(/^Roost: You are paired/).waitFor();
    await checkScreen(page, 'channels-outbox');
    const open = () =>
      world.sql(`SELECT 1 FROM notices WHERE title LIKE '%confirmed by Telegram' AND resolved_at IS NULL`);
    expect(await open()).toHaveLength(1);
    await button(page, 'Dismiss').click();
    await expect.poll(open).toEqual([]);

    const [{ id }] = await world.sql(`SELECT id FROM chat_accounts WHERE platform = 'telegram'`);
    channels.telegram = openChannel(owner, bot, chat, id);
  });
}
