import { createHash, randomInt } from 'node:crypto';
import { type ChatMessage, commandOf } from '#chat-platforms';
import type { Tx } from '#db';

/** Without the characters that are mistaken for each other. Ten of them are 49 bits. */
const ALPHABET = '23456789ABCDEFGHJKMNPQRSTVWXYZ';
const LENGTH = 10;
const SHAPE = new RegExp(`^[${ALPHABET}]{${LENGTH}}$`);
const GUESSES_EACH = 5;
const GUESSES_IN_ALL = 200;

const digest = (accountId: string, text: string): string =>
  createHash('sha256').update(`${accountId} ${text}`).digest('base64url');

export function newCode(accountId: string): { code: string; codeHash: string } {
  const code = Array.from({ length: LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');
  return { code: `${code.slice(0, 5)}-${code.slice(5)}`, codeHash: digest(accountId, code) };
}

/** The code in a message, however it was copied or typed: alone, or after `/start` or `/pair`. */
export function codeIn(text: string): string | undefined {
  const command = commandOf(text);
  const typed = command && ['start', 'pair'].includes(command.name) ? command.argument : text;
  const code = typed.replace(/[\s\p{P}\p{Cf}`]/gu, '').toUpperCase();
  return SHAPE.test(code) ? code : undefined;
}

/** Uses up the account's code if the message has it, and returns the role that it gives. */
export async function redeemCode(
  tx: Tx,
  accountId: string,
  message: ChatMessage,
): Promise<string | undefined> {
  const code = codeIn(message.text);
  if (!code) return undefined;
  // By the platform's clock, so that a code which was sent in time still counts after downtime.
  const expiresAt = { gt: new Date(message.sentAt) };
  const open = await tx.chatPairingCode.findFirst({ where: { accountId, expiresAt } });
  if (!open || open.guessers.length >= GUESSES_IN_ALL) return undefined;
  const guesser = digest(accountId, message.sender.id);
  if (open.guessers.filter((other) => other === guesser).length >= GUESSES_EACH) return undefined;

  const used = await tx.chatPairingCode.deleteMany({
    where: { accountId, codeHash: digest(accountId, code) },
  });
  if (used.count > 0) return open.role;
  await tx.chatPairingCode.updateMany({ where: { accountId }, data: { guessers: { push: guesser } } });
  return undefined;
}
