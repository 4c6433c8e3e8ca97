import { Argument, type Command } from 'commander';
import { dataOf } from '#api-client';
import {
  type Channel,
  type ChannelGuide,
  type Chat,
  GROUP_WARNING,
  type NewChannel,
  PAIRING_MINUTES,
  Platform,
  PLATFORM_TITLES,
} from '#contracts/channels';
import { invalid } from '#errors';
import { BOT, findBot } from '../find-bot.ts';
import { askSecret, confirmed, readStandardInput } from '../input.ts';
import { pickOne, readPages } from '../lookup.ts';
import { formatTime, type JsonOption, note, print, printList, printResult } from '../output.ts';
import { inWorkspace, loadSession, type Session } from '../session.ts';

const CHANNEL = '/api/workspaces/{workspaceId}/channels/{channelId}';
const CHAT = '/api/workspaces/{workspaceId}/chats/{chatId}';
const MESSAGE = '/api/workspaces/{workspaceId}/outbox/{outboxMessageId}';

type Options = JsonOption & {
  bot?: string;
  yes?: boolean;
  tokenStdin?: boolean;
  guest?: boolean;
  undelivered?: boolean;
};

export function register(program: Command): void {
  const channels = program.command('channels').description('Put a bot on Telegram, Slack or Discord');
  const command = (name: string, description: string): Command =>
    channels.command(name).description(description).option('--bot <bot>', 'needed if you have several');
  const onPlatform = (name: string, description: string): Command =>
    command(name, description).addArgument(new Argument('<platform>').choices(Platform.options));
  const json = ['--json', 'print JSON'] as const;
  const yes = ['-y, --yes', 'do not ask'] as const;

  command('list', "List a bot's accounts")
    .option(...json)
    .action(list);
  onPlatform('add', 'Set up an account, or replace its token')
    .option('--token-stdin', 'read the token from standard input; for Slack, both, in any order')
    .option(...json)
    .action(add);
  onPlatform('test', 'Check the token and the settings')
    .option(...json)
    .action(test);
  onPlatform('pair', 'Make a one-time code that pairs you')
    .option('--guest', 'for someone else, who cannot answer approvals')
    .option(...json)
    .action(pair);
  command('chats', 'List paired people and groups')
    .option(...json)
    .action(chats);
  command('approve <chat>', 'Let the bot answer in a group')
    .option(...yes)
    .action(approve);
  command('unpair <chat>', 'Remove a person or a group')
    .option(...yes)
    .action(unpair);
  onPlatform('outbox', 'List the last 50 messages')
    .option('--undelivered', 'only failures and unknown outcomes')
    .option(...json)
    .action(outbox);
  channels
    .command('resend <id>')
    .description('Send a failed or unconfirmed message again')
    .action((id: string) => dealWith(id, 'resend'));
  channels
    .command('dismiss <id>')
    .description('Let such a message be')
    .action((id: string) => dealWith(id, 'dismiss'));
  onPlatform('remove', 'Remove an account, and unpair everyone')
    .option(...yes)
    .action(remove);
}

async function open(options: Options): Promise<{ session: Session; botId: string; items: Channel[] }> {
  const session = await loadSession();
  const { id: botId } = await findBot(session, options.bot);
  const { items } = await dataOf(
    session.api.GET(`${BOT}/channels`, { params: inWorkspace(session, { botId }) }),
  );
  return { session, botId, items };
}

type Opened = Pick<Session, 'api'> & { channel: Channel; path: { workspaceId: string; channelId: string } };

async function openChannel(platform: Platform, options: Options): Promise<Opened> {
  const { session, items } = await open(options);
  const channel = pickOne(items, platform, {
    noun: 'channel',
    command: 'roost channels list',
    nameOf: (item) => item.platform,
  });
  return { api: session.api, channel, ...inWorkspace(session, { channelId: channel.id }) };
}

async function openChat(typed: string, options: Options): Promise<{ session: Session; chat: Chat }> {
  const { session, items } = await open(options);
  const kind = {
    noun: 'chat',
    command: 'roost channels chats',
    nameOf: (chat: Chat) => (chat.target === typed ? chat.target : chat.name),
  };
  return {
    session,
    chat: pickOne(
      items.flatMap((channel) => channel.chats),
      typed,
      kind,
    ),
  };
}

async function list(options: Options): Promise<void> {
  const columns: Record<string, (channel: Channel) => string> = {
    platform: ({ platform }) => platform,
    name: ({ name }) => name,
    chats: (channel) => String(channel.chats.length),
    undelivered: ({ undelivered }) => String(undelivered),
    status: ({ status, problem }) => (problem ? `${status}: ${problem.message} ${problem.fix}` : status),
  };
  printList(options, (await open(options)).items, columns, 'None yet. Try `roost channels add telegram`.');
}

async function add(platform: Platform, options: Options): Promise<void> {
  const { session, botId, items } = await open(options);
  const params = inWorkspace(session, { botId });
  const guides = await dataOf(session.api.GET(`${BOT}/channel-guides`, { params }));
  const guide = guides.items.find((item) => item.platform === platform) as ChannelGuide;
  const credentials = options.tokenStdin ? await pipedTokens() : await askForTokens(guide);
  const existing = items.find((item) => item.platform === platform);
  const channel = await dataOf(
    existing
      ? session.api.PATCH(CHANNEL, {
          params: inWorkspace(session, { channelId: existing.id }),
          body: { credentials },
        })
      : session.api.POST(`${BOT}/channels`, { params, body: { platform, credentials } }),
  );
  const next = existing ? 'The token is replaced.' : `Next, run \`roost channels pair ${platform}\`.`;
  printResult(options, channel, `${channel.name} is on ${guide.title}: ${channel.link}\n${next}`);
}

async function pipedTokens(): Promise<NewChannel['credentials']> {
  const typed = await readStandardInput();
  const [appToken] = /xapp-[\w-]+/.exec(typed) ?? [];
  return { appToken, botToken: /xoxb-[\w-]+/.exec(typed)?.[0] ?? typed };
}

async function askForTokens({ steps, fields }: ChannelGuide): Promise<NewChannel['credentials']> {
  for (const [index, { text, link }] of steps.entries())
    note(`${index + 1}. ${text}${link ? `\n   ${link}` : ''}`);
  const credentials = { botToken: '' };
  for (const { key, label } of fields) {
    const typed = await askSecret(label);
    if (typed === undefined)
      throw invalid(
        'token_needed',
        'There is no terminal to ask for the token.',
        'Pipe it in, with --token-stdin.',
      );
    Object.assign(credentials, { [key]: typed });
  }
  return credentials;
}

async function test(platform: Platform, options: Options): Promise<void> {
  const { api, path } = await openChannel(platform, options);
  const result = await dataOf(api.POST(`${CHANNEL}/test`, { params: { path } }));
  const { problem } = result;
  printResult(
    options,
    result,
    problem
      ? `${problem.message}\n${problem.fix}`
      : `${PLATFORM_TITLES[platform]} accepts the token, and its settings are right.`,
  );
  if (!result.ok) process.exitCode = 1;
}

async function pair(platform: Platform, options: Options): Promise<void> {
  const { api, path, channel } = await openChannel(platform, options);
  const body = { role: options.guest ? 'guest' : 'owner' } as const;
  const pairing = await dataOf(api.POST(`${CHANNEL}/pairings`, { params: { path }, body }));
  printResult(options, pairing, pairing.code);
  if (options.json) return;
  note(`Send it to ${channel.name} in a private chat: ${pairing.link ?? channel.link}`);
  note(
    `It works once, for ${PAIRING_MINUTES} minutes${options.guest ? '' : ', and is for you alone'}. ${pairing.warning}`,
  );
}

async function chats(options: Options): Promise<void> {
  const columns: Record<string, (chat: Chat) => string> = {
    target: ({ target }) => target,
    name: ({ name }) => name,
    role: ({ role, approved }) => (approved ? role : 'group, not approved'),
  };
  const all = (await open(options)).items.flatMap((channel) => channel.chats);
  printList(options, all, columns, 'Nobody is paired. See `roost channels pair`.');
}

async function approve(typed: string, options: Options): Promise<void> {
  const { session, chat } = await openChat(typed, options);
  note(GROUP_WARNING);
  if (!(await confirmed(`Answer in ${chat.name}?`, options))) return;
  await session.api.POST(`${CHAT}/approve`, { params: inWorkspace(session, { chatId: chat.id }) });
  print(`Approved ${chat.name}.`);
}

async function unpair(typed: string, options: Options): Promise<void> {
  const { session, chat } = await openChat(typed, options);
  if (!(await confirmed(`Unpair ${chat.name}?`, options))) return;
  await session.api.DELETE(CHAT, { params: inWorkspace(session, { chatId: chat.id }) });
  print(`Unpaired ${chat.name}.`);
}

async function outbox(platform: Platform, options: Options): Promise<void> {
  const { api, path } = await openChannel(platform, options);
  const show = options.undelivered ? 'undelivered' : 'all';
  printList(
    options,
    await readPages(
      (query) => api.GET(`${CHANNEL}/outbox`, { params: { path, query: { ...query, show } } }),
      50,
    ),
    {
      id: ({ id }) => id,
      time: ({ createdAt }) => formatTime(createdAt),
      to: ({ chatName }) => chatName,
      state: ({ state }) => state,
      message: ({ preview, problem }) => [preview.slice(0, 50), problem && `(${problem.message})`].join(' '),
    },
    'There are no such messages.',
  );
}

async function dealWith(outboxMessageId: string, action: 'resend' | 'dismiss'): Promise<void> {
  const session = await loadSession();
  const params = inWorkspace(session, { outboxMessageId });
  await session.api.POST(action === 'resend' ? `${MESSAGE}/resend` : `${MESSAGE}/dismiss`, { params });
  print(action === 'resend' ? 'It is queued again.' : 'Dismissed.');
}

async function remove(platform: Platform, options: Options): Promise<void> {
  const { api, path, channel } = await openChannel(platform, options);
  if (!(await confirmed(`Remove ${channel.name}, and unpair everyone?`, options))) return;
  await api.DELETE(CHANNEL, { params: { path } });
  print(`Removed ${channel.name}.`);
}
