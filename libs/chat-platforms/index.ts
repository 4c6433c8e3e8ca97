export { ChatError } from './chat-error.ts';
export { openChatPlatform } from './open.ts';
export { withoutMarkup } from './rendering/render.ts';
export { PLATFORM_NAMES, readCredentials, setupGuide } from './setup.ts';
export { codeBlock, commandOf, literally, shorten } from './text.ts';
export type * from './types.ts';
