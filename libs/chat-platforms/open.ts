import { readCredentials } from './setup.ts';
import type { ChatPlatform, Credentials, PlatformName, PlatformOptions } from './types.ts';

/** Loads the platform's libraries on first use. Makes no request, and holds nothing that needs closing. */
export async function openChatPlatform(
  platform: PlatformName,
  credentials: Credentials,
  options: PlatformOptions = {},
): Promise<ChatPlatform> {
  const { botToken = '', appToken = '' } = readCredentials(platform, credentials);
  const settings = { ...options, apiBase: options.apiBase?.replace(/\/$/, '') };
  switch (platform) {
    case 'telegram':
      return (await import('./telegram/platform.ts')).openTelegram(botToken, settings);
    case 'slack':
      return (await import('./slack/platform.ts')).openSlack(botToken, appToken, settings);
    case 'discord':
      return (await import('./discord/platform.ts')).openDiscord(botToken, settings);
  }
}
