import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Person } from '#test/accounts';
import { inboxOf } from '#test/approvals';
import { connectGoogle, connectMail, startApps } from '#test/apps';
import { pairedChannel, type TestChannel } from '#test/channels';
import { type ChatEmulator, startChatEmulator } from '#test/chat-emulators';
import { addSchedule, openSchedule, schedulesOf } from '#test/schedules';
import { call, type ModelRequest, say } from '#test/scripted-model';
import { createBot, startWorld, type TestBot, type World } from '#test/world';

const ACCOUNT = 'owner@example.com';

let apps: Awaited<ReturnType<typeof startApps>>;
let telegram: ChatEmulator;
let world: World;
let owner: Person;
let bot: TestBot;
let channel: TestChannel;

beforeAll(async () => {
  [apps, telegram] = await Promise.all([startApps(), startChatEmulator('telegram')]);
  const pace = { ROOST_MAIL_CHECK_SECONDS: '1', ROOST_APPROVAL_HOLD_SECONDS: '0' };
  world = await startWorld({ env: { ...apps.env, ...pace, ROOST_TELEGRAM_API_URL: telegram.apiBase } });
  owner = await world.signUp();
  bot = await createBot(owner, { timeZone: 'Europe/Berlin' });
  channel = await pairedChannel(owner, bot, telegram);
});
afterAll(async () => {
  await world?.close();
  await Promise.all([apps?.close(), telegram?.close()]);
});

test('"Every weekday at 8, send me my calendar on Telegram"', async () => {
  const calendar = await connectGoogle(world, apps.google, owner, {
    app: 'google-calendar',
    botIds: [bot.id],
  });
  const hoursAhead = (hours: number) => ({
    dateTime: new Date(Date.now() + hours * 3_600_000).toISOString(),
  });
  await apps.google.api(ACCOUNT, '/calendar/v3/calendars/primary/events', {
    summary: 'Dentist',
    start: hoursAhead(1),
    end: hoursAhead(2),
  });
  const job = {
    action: 'create',
    name: 'Agenda',
    schedule: '0 8 * * 1-5',
    prompt: 'List the day.',
    deliver: 'telegram',
  };
  world.model
    .when('Every weekday at 8', [call('mcp__roost__cronjob', job), say('It is set up.')])
    .when('List the day.', [
      call('mcp__Google_Calendar__list_events'),
      say(({ results }) => `Today: ${/Dentist/.exec(results[0])?.[0]}`),
    ])
    .when('Move the first', [say('Moved.')]);

  await bot.ask('Every weekday at 8, send me my calendar on Telegram');
  const [made] = await schedulesOf(owner, bot);
  expect(made).toMatchObject({
    description: 'At 08:00, Monday through Friday',
    timeZone: 'Europe/Berlin',
    deliver: channel.target,
  });
  await bot.sleep();
  const schedule = openSchedule(world, owner, made.id);
  await schedule.comeDue();
  await channel.says('Today: Dentist');
  expect(world.model.requestsFor('List the day.')[0].tools).toEqual(
    world.model.requestsFor('Every weekday at 8')[0].tools,
  );

  telegram.write({ text: 'Move the first one' });
  await channel.says('Moved.');
  expect(JSON.stringify(world.model.requestsFor('Move the first')[0].body)).toContain('Today: Dentist');
  expect(channel.saying('Today: Dentist')).toHaveLength(1);

  const modelCalls = world.model.requestsFor('List the day.').length;
  await calendar.remove();
  await schedule.comeDue();
  await channel.says('needs the connection Google');
  await schedule.reaches('delivered', 'failed');
  expect(world.model.requestsFor('List the day.')).toHaveLength(modelCalls);
});

test('new mail wakes the bot, which labels and drafts unasked, and replies after one tap in Telegram', async () => {
  const gmail = await connectGoogle(world, apps.google, owner, { botIds: [bot.id] });
  const idOf = ({ user }: ModelRequest) => /"id": "([^"]+)"/.exec(user)?.[1];
  const letter = { to: ['colleague@example.com'], text: 'Friday suits me.' };
  world.model
    .when('Lunch on Friday?', [
      call('mcp__Gmail__label_mail', (request) => ({ message_ids: [idOf(request)], add: ['Social'] })),
      call('mcp__Gmail__create_draft', (request) => ({ ...letter, reply_to_message_id: idOf(request) })),
      call('mcp__Gmail__reply', (request) => ({ ...letter, message_id: idOf(request) })),
      say('[SILENT]'),
    ])
    .when('Weekly offers', [say('[SILENT]')])
    .when('About the request', [say('The reply is on its way.')]);
  const posts = (path: RegExp) =>
    apps.google.requests.filter(({ line }) => line.startsWith('POST') && path.test(line));
  const checks = () => apps.google.requests.filter(({ line }) => line.endsWith('/history')).length;

  await apps.google.deliver(ACCOUNT, { subject: 'Old news', text: 'From before the trigger.' });
  await bot.sleep();
  const trigger = await addSchedule(world, owner, bot, {
    trigger: { kind: 'mail', connectionId: gmail.id },
    prompt: 'Triage.',
    deliver: 'telegram',
  });
  await expect.poll(checks).toBeGreaterThan(0);
  expect(await trigger.history()).toEqual([]);
  expect(await bot.show()).toMatchObject({ awake: false });

  await apps.google.deliver(ACCOUNT, { subject: 'Lunch on Friday?', text: 'Are you free?' });
  await apps.google.deliver(ACCOUNT, { subject: 'Weekly offers', text: 'Buy now.' });
  await trigger.reaches('waiting', 'silent');
  expect([posts(/modify$/i).length, posts(/drafts$/).length, posts(/send$/).length]).toEqual([1, 1, 0]);

  telegram.press(await channel.says('Friday suits me.'), 'Allow once');
  await channel.says('The reply is on its way.');
  const checked = checks();
  await expect.poll(checks).toBeGreaterThan(checked + 1);
  await trigger.reaches('delivered', 'silent');
  expect(posts(/send$/)).toHaveLength(1);
  expect(channel.saying('The reply is on its way.')).toHaveLength(1);
});

test('a trigger watches an IMAP mailbox too, but not one that a colleague has granted to the bot', async () => {
  const watcher = await createBot(owner);
  const colleague = await world.addColleague(owner);
  const params = { path: { ...watcher.params.path, userId: colleague.id } };
  await owner.api.PUT('/api/workspaces/{workspaceId}/bots/{botId}/shares/{userId}', { params });
  const watch = ({ id }: { id: string }) =>
    addSchedule(world, owner, watcher, { trigger: { kind: 'mail', connectionId: id }, prompt: 'Sort.' });
  const lent = await connectMail(apps.mail, colleague, { name: 'Lent', botIds: [watcher.id] });
  await expect(watch(lent)).rejects.toMatchObject({ code: 'connection_missing' });

  world.model.when('Parcel at the door', [say('A parcel came.')]);
  const trigger = await watch(
    await connectMail(apps.mail, owner, { address: ACCOUNT, botIds: [watcher.id] }),
  );
  await expect
    .poll(() => world.sql('SELECT FROM schedules WHERE id = $1 AND mail_cursor IS NOT NULL', [trigger.id]))
    .toHaveLength(1);
  await apps.mail.deliver(ACCOUNT, { subject: 'Parcel at the door', text: 'It is heavy.' });
  await trigger.reaches('delivered');
  expect(await trigger.results()).toEqual(['A parcel came.']);
});

test('a run stops waiting in the history once its request is declined', async () => {
  world.model.when('Ask about the hedge.', [
    call('mcp__roost__ask_owner', { question: 'Cut it?' }),
    say('Asked.'),
  ]);
  const schedule = await addSchedule(world, owner, bot, { when: '@yearly', prompt: 'Ask about the hedge.' });
  await schedule.run();
  await schedule.reaches('waiting');
  await inboxOf(owner).deny(await inboxOf(owner).next());
  expect(await schedule.reaches('stopped')).toMatchObject([{ reason: { code: 'not_allowed' } }]);
});

test('a job asked for in a chat delivers there, and in the workspace once the chat is gone', async () => {
  world.model
    .when('Nudge me', [
      call('mcp__roost__cronjob', {
        action: 'create',
        name: 'Nudge',
        schedule: 'every 2h',
        prompt: 'Say stretch.',
      }),
      say('I will nudge you.'),
    ])
    .when('Say stretch.', [say('Stretch!')]);
  telegram.write({ text: 'Nudge me every two hours' });
  await channel.says('I will nudge you.');
  const [made] = await schedulesOf(owner, bot);
  expect(made).toMatchObject({ name: 'Nudge', deliver: channel.target });

  await channel.remove();
  const schedule = openSchedule(world, owner, made.id);
  await schedule.run();
  expect(await schedule.reaches('delivered')).toMatchObject([{ reason: { code: 'chat_not_paired' } }]);
  expect(await schedule.results()).toEqual(['Stretch!']);
});
