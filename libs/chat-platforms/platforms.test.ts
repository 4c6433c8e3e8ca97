import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { startChatEmulator } from '#test/chat-emulators';
import { openChatPlatform, PLATFORM_NAMES } from './index.ts';
import { openAccount } from './testing/account.ts';

const BUTTONS = [
  { label: 'Allow', value: 'allow:1', style: 'primary' as const },
  { label: 'Deny', value: 'deny:1' },
];

describe.each(PLATFORM_NAMES)('%s', (name) => {
  const open = () => openAccount(startChatEmulator(name));

  test('the check names the bot, and explains a bad token without showing it', async () => {
    const { emulator, platform } = await open();
    const pasted = Object.fromEntries(
      Object.entries<string>(emulator.credentials).map(([key, value]) => [key, ` "${value}"\u200b\r\n`]),
    );
    const same = await openChatPlatform(name, pasted, { apiBase: `${emulator.apiBase}/` });
    expect(await same.check()).toMatchObject({
      name: expect.stringContaining('roost'),
      link: expect.stringMatching(/^https:/),
    });
    await expect(openChatPlatform(name, { ...pasted, botToken: 'a/b' }, emulator)).rejects.toMatchObject({
      code: 'chat_bad_credentials',
    });

    emulator.revoked = true;
    const refusal = await platform.check().catch((error) => error);
    expect(refusal).toMatchObject({ outcome: 'refused', code: 'chat_bad_token' });
    await emulator.outage();
    const failure = await platform.check().catch((error) => error);
    expect(failure).toMatchObject({ outcome: 'not_sent' });
    expect(inspect([refusal, failure], { depth: 9 })).not.toContain(emulator.credentials.botToken);
  });

  test('a conversation with a streamed answer', async () => {
    const { emulator, platform, listen, heard, events, chunk } = await open();
    await listen();
    emulator.write({ text: 'Is 1 < 2 & is https://example.com/a?b=1&c=2 up?\0' });
    await heard('Is 1 < 2 & is https://example.com/a?b=1&c=2 up?');
    const [question] = events();
    expect(question).toMatchObject({
      ...emulator.privateChat(),
      private: true,
      addressed: true,
      sender: { id: emulator.userId('owner'), name: 'owner' },
    });

    await platform.typing(question);
    expect(emulator.typing).toHaveLength(name === 'slack' ? 0 : 1);
    const draft = await platform.send(chunk('**Ye'), question);
    await platform.edit(draft, chunk('**Yes**:\n```sh\ntest 1 -lt 2\n```'));
    await platform.edit(draft, chunk('**Yes**:\n```sh\ntest 1 -lt 2\n```'));
    expect(emulator.delivered()).toMatchObject([
      { ...draft, text: 'Yes:\n\ntest 1 -lt 2', codeBlocks: ['test 1 -lt 2'] },
    ]);

    await platform.remove(draft);
    await platform.remove(draft);
    expect(emulator.delivered()).toEqual([]);
    await expect(platform.edit(draft, chunk('No'))).rejects.toMatchObject({ code: 'chat_message_gone' });
  });

  test('in a group, mentions and replies address the bot, and bots are not heard', async () => {
    const { emulator, platform, listen, heard, events, chunk } = await open();
    await listen();
    const thread = emulator.startThread();
    const notice = await platform.send(chunk('Done'), emulator.group);
    emulator.write({ in: emulator.group, from: 'other-bot', mention: true, text: 'beep' });
    emulator.write({ in: emulator.group, from: 'colleague', text: 'lunch?' });
    emulator.write({ in: emulator.group, replyTo: notice, text: 'thanks' });
    emulator.write({ in: thread, mention: true, text: 'sum this up' });
    await heard('lunch?', 'thanks', 'sum this up');
    expect(events()).toMatchObject(
      [false, true, true].map((addressed) => ({ ...emulator.group, private: false, addressed })),
    );

    await platform.send(chunk('Welcome'), events()[1]);
    await platform.send(chunk('In short'), events()[2]);
    expect(emulator.delivered(thread)).toMatchObject([{ text: 'In short' }]);
  });

  test('files, images and voice notes come in within a limit, and a file goes out', async () => {
    const { emulator, platform, listen, heard, events } = await open();
    await listen();
    const data = Buffer.from([0, 255, 13, 10, 128, 7]);
    emulator.write({ text: 'read this', file: { name: 'report.pdf', mimeType: 'application/pdf', data } });
    emulator.write({ file: { name: 'photo.jpg', mimeType: 'image/jpeg', data } });
    emulator.write({ file: { name: 'voice.ogg', mimeType: 'audio/ogg', data, voice: true } });
    await heard('read this', '', '');
    const files = events().flatMap((event) => event.files);
    expect(files).toMatchObject([
      { kind: 'file', name: 'report.pdf', size: 6 },
      { kind: 'image' },
      { kind: 'voice' },
    ]);
    for (const file of files) expect(await platform.download(file, 6)).toEqual(data);
    await expect(platform.download(files[0], 5)).rejects.toMatchObject({ code: 'chat_file_too_large' });

    const thread = emulator.startThread();
    await platform.sendFile({ name: 'résumé"1"\r\n.bin', data }, thread);
    expect(emulator.delivered(thread)).toMatchObject([{ file: { name: 'résumé_1___.bin', data } }]);
    await expect(platform.sendFile({ name: 'a', data: Buffer.alloc(0) }, thread)).rejects.toMatchObject({
      code: 'chat_file_empty',
    });
  });

  test('an approval: buttons, a press, a private note, and the buttons go', async () => {
    const { emulator, platform, listen, heard, events, chunk } = await open();
    await listen();
    const thread = emulator.startThread();
    const request = await platform.send(chunk('Send the mail?'), { ...thread, buttons: BUTTONS });
    emulator.press(emulator.delivered()[0]!, 'Allow', 'colleague');
    await heard('allow:1');
    expect(events()[0]).toMatchObject({
      type: 'button',
      ...request,
      private: false,
      sender: { id: emulator.userId('colleague') },
    });
    await expect.poll(() => emulator.unacknowledged).toBe(0);

    await platform.answerPress(events()[0], 'Allowed *once*');
    await platform.edit(request, chunk('Allowed'));
    expect(emulator.pressAnswers).toEqual(['Allowed *once*']);
    expect(emulator.delivered()).toMatchObject([{ text: 'Allowed', buttons: [] }]);
    const buttons = [{ label: 'Long', value: 'é'.repeat(33) }];
    await expect(platform.send(chunk('?'), { ...thread, buttons })).rejects.toMatchObject({
      code: 'chat_bad_buttons',
    });
  });

  test("a model's text pings nobody and unfurls nothing, sent or edited", async () => {
    const { emulator, platform, chunk } = await open();
    const text = chunk(
      '@everyone x@here <!channel> <@600000000000000000> <b>hi</b> [you](tg://user?id=1) ![x](https://example.com/?a=secret) https://example.com/b',
    );
    const sent = await platform.send(text, emulator.group);
    expect(emulator.delivered()).toMatchObject([
      { text: text.text, links: ['https://example.com/?a=secret', 'https://example.com/b'] },
    ]);
    await platform.edit(await platform.send(chunk('…'), sent), text);
    expect(emulator.delivered()).toMatchObject([
      { pings: [], previews: [] },
      { pings: [], previews: [], edits: 1 },
    ]);
    expect(text.editable).toBe(emulator.delivered()[1]!.links.length > 0);
  });

  test('each failure to send is classified, and nothing is sent again unasked', async () => {
    const { emulator, platform, chunk } = await open();
    const send = (key: string) => platform.send(chunk(key), { ...emulator.privateChat(), key });
    emulator.failNextSend('no_access', 'server_error', 'lost_reply', 'lost_reply', 'rate_limit');
    await expect(send('a')).rejects.toMatchObject({ outcome: 'refused', code: 'chat_no_access' });
    await expect(send('b')).rejects.toMatchObject({ outcome: 'unknown' });
    await expect(send('c')).rejects.toMatchObject({ outcome: 'unknown' });
    await expect(
      platform.sendFile({ name: 'd', data: Buffer.from('d') }, emulator.group),
    ).rejects.toMatchObject({ outcome: 'unknown' });
    const limited = await send('e').catch((error) => error);
    expect(limited.outcome).toBe('rate_limited');
    expect(limited.retryAfterSeconds).toBeOneOf([1, 2]);
    await emulator.outage();
    await expect(send('f')).rejects.toMatchObject({ outcome: 'not_sent' });
    await emulator.recover();
    await send('f');
    if (name === 'discord') expect((await send('c')).messageId).toBe(emulator.delivered()[0]!.messageId);
    expect(emulator.delivered().map((message) => message.file?.name ?? message.text)).toEqual([
      'c',
      'd',
      'f',
    ]);
  });

  test('nothing is lost to an outage, a restart or a revoked token, and repeats keep their id', async () => {
    const { emulator, listen, stop, heard, status, state } = await open();
    await listen();
    emulator.write({ text: 'one' });
    emulator.redeliver();
    await expect.poll(() => state.arrivals).toBeGreaterThan(1);
    await heard('one');

    await emulator.outage();
    await status('retrying');
    emulator.write({ text: 'two' });
    emulator.revoked = true;
    await emulator.recover();
    await status('blocked');
    emulator.revoked = false;
    await heard('one', 'two');

    await stop();
    emulator.write({ text: 'three' });
    emulator.write({ text: 'four', in: emulator.group, mention: true });
    await listen();
    emulator.write({ text: 'five' });
    await heard('one', 'two', 'three', 'four', 'five');
  });

  test('an event is not acknowledged, or passed by the cursor, until it is stored', async () => {
    const { emulator, listen, start, stop, heard, state, status } = await open();
    await listen();
    state.storeDown = true;
    emulator.write({ text: 'first' });
    emulator.write({ text: 'second' });
    await expect.poll(() => state.failures).toBeGreaterThan(1);
    expect(state.status).toMatchObject({ state: 'retrying', error: { code: 'chat_store_failed' } });
    if (name !== 'discord') expect(emulator.unacknowledged).toBe(2);
    await stop();

    start();
    await status('retrying');
    state.storeDown = false;
    await heard('first', 'second');
    await status('connected');
  });
});
