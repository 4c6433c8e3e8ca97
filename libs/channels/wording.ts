import { literally, type PlatformName, setupGuide } from '#chat-platforms';
import type { ErrorBody } from '#contracts/common';

/** Marks what Roost says, so that it is not taken for the bot's answer. */
export const fromRoost = (markdown: string): string => `**Roost:** ${markdown}`;

export const failure = ({ message, fix }: ErrorBody): string =>
  `⚠️ ${fromRoost(literally(`${message} ${fix}`))}`;

export const DEMO_LABEL = '*Demo model: this reply is scripted, not written by an AI.*';

export function help(platform: PlatformName): string {
  const prefix = setupGuide(platform).commandPrefix;
  return `Write to the bot, or send it a file. \`${prefix}new\` starts a new conversation, and \`${prefix}stop\` stops what it is doing.`;
}

export function welcome(platform: PlatformName, role: string): string {
  const reach =
    role === 'owner'
      ? "You are paired as this bot's owner. Whoever can write in this chat can use its memory and your connections, and answer its approvals."
      : 'You are paired with this bot. It has one memory: its owner can read this chat, and others who use the bot may learn what you tell it.';
  return fromRoost(`${reach}\n\n${help(platform)}`);
}
