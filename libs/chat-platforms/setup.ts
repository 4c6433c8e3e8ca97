import { refused } from './chat-error.ts';
import type { Credentials, PlatformName } from './types.ts';

export interface CredentialField {
  key: string;
  label: string;
  /** What a right value looks like. */
  hint: string;
  /** The source of a regular expression. */
  pattern: string;
}

export interface SetupGuide {
  platform: PlatformName;
  title: string;
  steps: { text: string; link?: string; copy?: string }[];
  /** All are secrets. */
  fields: CredentialField[];
  /** What to tell people to type before `new` or `stop`. */
  commandPrefix: '/' | '!';
}

export const PLATFORM_NAMES = ['telegram', 'slack', 'discord'] as const satisfies PlatformName[];

export const SLACK_SCOPES = [
  'chat:write',
  'im:history',
  'mpim:history',
  'channels:history',
  'groups:history',
  'im:read',
  'mpim:read',
  'channels:read',
  'groups:read',
  'files:read',
  'files:write',
  'users:read',
];

export function slackManifest(botName: string): object {
  const handle = botName
    .toLowerCase()
    .replace(/[^a-z0-9._-]+/g, '-')
    .replace(/^-|-$/g, '');
  return {
    display_information: { name: botName.slice(0, 35).toWellFormed() },
    features: {
      app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
      bot_user: { display_name: handle.slice(0, 80) || 'roost', always_online: true },
    },
    oauth_config: { scopes: { bot: SLACK_SCOPES } },
    settings: {
      socket_mode_enabled: true,
      interactivity: { is_enabled: true },
      event_subscriptions: {
        bot_events: ['message.im', 'message.mpim', 'message.channels', 'message.groups'],
      },
      token_rotation_enabled: false,
    },
  };
}

/** View Channel, Send Messages, Attach Files, Read Message History and Send Messages in Threads. */
const DISCORD_PERMISSIONS = [10, 11, 15, 16, 38].reduce((sum, bit) => sum + 2 ** bit, 0);

export function discordInviteLink(applicationId: string): string {
  return `https://discord.com/oauth2/authorize?client_id=${applicationId}&scope=bot&permissions=${DISCORD_PERMISSIONS}`;
}

const botToken = (hint: string, pattern: string): CredentialField => ({
  key: 'botToken',
  label: 'Bot token',
  hint,
  pattern,
});

const GUIDES: Record<PlatformName, (botName: string) => Omit<SetupGuide, 'platform'>> = {
  telegram: () => ({
    title: 'Telegram',
    commandPrefix: '/',
    steps: [
      {
        text: 'Open BotFather in Telegram and send /newbot.',
        link: 'https://t.me/BotFather',
        copy: '/newbot',
      },
      { text: 'Choose a name, and a username that ends in "bot". Paste the token from the reply here.' },
      {
        text: 'For groups only: send /setprivacy and choose Disable before adding the bot, so that it sees mentions.',
      },
    ],
    fields: [botToken('digits, a colon, then letters and digits', '^\\d+:[\\w-]+$')],
  }),
  slack: (botName) => {
    const manifest = slackManifest(botName);
    return {
      title: 'Slack',
      commandPrefix: '!',
      steps: [
        {
          text: 'Create a Slack app from this manifest, in the workspace where you chat.',
          link: `https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(JSON.stringify(manifest))}`,
          copy: JSON.stringify(manifest, null, 2),
        },
        {
          text: 'Under Basic Information, generate an app-level token with the scope connections:write. Paste it here.',
        },
        { text: 'Under Install App, install it to the workspace. Paste the Bot User OAuth Token here.' },
        { text: 'For channels only: invite the bot with /invite.' },
      ],
      fields: [
        {
          key: 'appToken',
          label: 'App-level token',
          hint: 'text that starts with xapp-',
          pattern: '^xapp-[\\w-]+$',
        },
        botToken('text that starts with xoxb-', '^xoxb-[\\w-]+$'),
      ],
    };
  },
  discord: () => ({
    title: 'Discord',
    commandPrefix: '!',
    steps: [
      {
        text: 'Create an application in the Developer Portal.',
        link: 'https://discord.com/developers/applications',
      },
      { text: 'On its Bot page, switch on Message Content Intent and save.' },
      { text: 'On the same page choose Reset Token, and paste the token here.' },
      {
        text: 'When you pair, follow the link to add the bot to a server of yours. You can then write to it privately too.',
      },
    ],
    fields: [
      botToken('three parts joined by dots, unlike the client secret', '^[\\w-]+\\.[\\w-]+\\.[\\w-]+$'),
    ],
  }),
};

export function setupGuide(platform: PlatformName, botName = 'Roost'): SetupGuide {
  return { platform, ...GUIDES[platform](botName) };
}

/** Drops the spaces, quotes and invisible characters that come along when a token is copied. */
export function readCredentials(platform: PlatformName, typed: Credentials): Credentials {
  const { title, fields } = setupGuide(platform);
  const entries = fields.map(({ key, label, hint, pattern }): [string, string] => {
    const value = (typed[key] ?? '').replace(/^\s*(Bot|Bearer) |[\s\p{Cf}"'`“”‘’]/gu, '');
    if (new RegExp(pattern).test(value)) return [key, value];
    const message = `The ${title} ${label.toLowerCase()} ${value ? 'does not look like one' : 'is missing'}.`;
    throw refused('chat_bad_credentials', message, `Copy it again: it is ${hint}.`);
  });
  return Object.fromEntries(entries);
}
