import { GrammyError, HttpError } from 'grammy';
import {
  type ChatError,
  createCaller,
  httpFailure,
  messageGone,
  networkFailure,
  rateLimited,
  refused,
  rejected,
} from '../chat-error.ts';
import { fileTooLarge, MEGABYTE } from '../files.ts';

export const MAX_DOWNLOAD_BYTES = 20 * MEGABYTE;
const NO_ACCESS =
  /(chat|thread) not found|not enough rights|have no rights|TOPIC_CLOSED|CHAT_(WRITE_FORBIDDEN|RESTRICTED)/;

export function webhookInTheWay(): ChatError {
  return refused(
    'chat_webhook_set',
    'This Telegram bot has a webhook, which sends its messages to another service.',
    "Disconnect the bot from that service or call Telegram's deleteWebhook, or make a new bot with BotFather.",
  );
}

function classify(error: unknown): ChatError {
  if (!(error instanceof GrammyError)) {
    return networkFailure('Telegram', error instanceof HttpError ? error.error : error);
  }
  const { error_code: status, description, parameters } = error;
  if (status === 429) return rateLimited('Telegram', parameters.retry_after ?? 30);
  if (status >= 500) return httpFailure('Telegram', status);
  if (status === 401 || status === 404) {
    return refused(
      'chat_bad_token',
      'Telegram does not accept the bot token.',
      'Send /token to BotFather and paste the token from its reply.',
    );
  }
  if (status === 409) {
    if (/webhook/i.test(description)) return webhookInTheWay();
    return refused(
      'chat_other_listener',
      "Another program is reading this Telegram bot's messages.",
      'Stop that program, or send /revoke to BotFather and paste the new token.',
    );
  }
  if (parameters.migrate_to_chat_id) {
    return refused(
      'chat_no_access',
      'The Telegram group became a supergroup, which is a new chat.',
      'Mention the bot there and approve the group again.',
    );
  }
  if (status === 403 || NO_ACCESS.test(description)) {
    return refused(
      'chat_no_access',
      `The bot may not write in that Telegram chat (${description}).`,
      'Unblock the bot and send it /start, or add it to the group again.',
    );
  }
  if (/message is not modified/.test(description)) {
    return refused('chat_unchanged', 'The message already has that text.', 'Nothing needs doing.');
  }
  if (/message to (edit|delete) not found|MESSAGE_ID_INVALID/.test(description))
    return messageGone('Telegram');
  if (/file is too big/.test(description)) return fileTooLarge(MAX_DOWNLOAD_BYTES);
  return rejected('Telegram', description);
}

export const call = createCaller('Telegram', classify);
