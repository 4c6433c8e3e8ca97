import { refused } from '../chat-error.ts';
import type { Block, Chunk } from '../types.ts';
import { parseMarkdown } from './parse.ts';
import { type Capacity, split, textOf } from './split.ts';

const MAX_MARKDOWN_LENGTH = 200_000;

export const plainText = (blocks: Block[]): string => blocks.map((block) => textOf(block.spans)).join('\n\n');

export const withoutMarkup = (markdown: string): string => plainText(parseMarkdown(markdown));

export function renderChunks(markdown: string, capacity: Capacity): Chunk[] {
  if (markdown.length > MAX_MARKDOWN_LENGTH) {
    throw refused('chat_text_too_long', 'The text is longer than 200,000 characters.', 'Send it as a file.');
  }
  const messages = split(parseMarkdown(markdown.toWellFormed().replaceAll('\0', '')), capacity);
  return messages.map((blocks) => ({ version: 1, blocks, text: plainText(blocks), editable: true }));
}
