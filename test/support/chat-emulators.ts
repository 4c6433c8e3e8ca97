import type { PlatformName } from '#chat-platforms';
import type { ChatEmulator } from './chat-emulator.ts';
import { DiscordEmulator } from './discord-emulator.ts';
import { SlackEmulator } from './slack-emulator.ts';
import { TelegramEmulator } from './telegram-emulator.ts';

export type { ChatEmulator, Delivered, Fault, Person, Writing } from './chat-emulator.ts';

const EMULATORS = { telegram: TelegramEmulator, slack: SlackEmulator, discord: DiscordEmulator };

/** Pass its `credentials` and `apiBase` to `openChatPlatform`, and `close` it afterwards. */
export function startChatEmulator(platform: PlatformName): Promise<ChatEmulator> {
  return new EMULATORS[platform]().start();
}
