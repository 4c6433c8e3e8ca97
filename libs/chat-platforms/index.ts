export { ChatError, type Outcome } from './chat-error.ts';
export { openChatPlatform } from './open.ts';
export { withoutMarkup } from './rendering/render.ts';
export {
  type CredentialField,
  PLATFORM_NAMES,
  readCredentials,
  type SetupGuide,
  setupGuide,
} from './setup.ts';
export { codeBlock, commandOf, literally, shorten } from './text.ts';
export type * from './types.ts';
