import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readDiscordMessage } from '#test/discord-emulator';
import { readSlackMessage } from '#test/slack-emulator';
import { readTelegramHtml } from '#test/telegram-emulator';
import * as discord from '../discord/format.ts';
import * as slack from '../slack/format.ts';
import * as telegram from '../telegram/format.ts';
import { codeBlock } from '../text.ts';
import { parseMarkdown } from './parse.ts';
import { plainText, renderChunks } from './render.ts';

// Each reader is the emulator's, which throws whatever the platform would refuse.
const PLATFORMS = [
  {
    name: 'Telegram',
    capacity: telegram.capacity,
    read: (blocks) => readTelegramHtml(telegram.toHtml(blocks)),
  },
  {
    name: 'Slack',
    capacity: slack.capacity,
    read: (blocks) => readSlackMessage(slack.toContent(blocks), false),
  },
  {
    name: 'Discord',
    capacity: discord.capacity,
    read: (blocks) =>
      readDiscordMessage({ content: discord.toMarkdown(blocks), allowed_mentions: { parse: [] } }),
  },
];

const WORDS = 'word 語 👩‍👩‍👧 é * ** _ __ ~~ ` `` ``` \\ < > & &amp; " | || [ ] ( ) # - 1. <b> </pre>';
const MENTIONS = ['<!channel>', '<@123>', '@everyone', '[x](tg://user?id=1)'];
const BREAKS = [' ', '\n', '\n\n', '\n> ', '\n- ', '\n  - ', '\n# ', '\n-# '];
const BLOCKS = ['\n```js\n', '\n```\n', '\n| a | b |\n|-|-|\n'];
const INLINES = ['**bold** ', '*it*', ' https://example.com/a_(b)?c=1&d=2 ', '[la*bel](https://example.com)'];
const fragment = fc.constantFrom(...WORDS.split(' '), ...MENTIONS, ...BREAKS, ...BLOCKS, ...INLINES);
const phrase = fc.array(fragment, { maxLength: 12 }).map((parts) => parts.join(''));
const document = fc
  .array(fc.tuple(phrase, fc.constantFrom(1, 1, 1, 3, 150)), { maxLength: 8 })
  .map((runs) => runs.map(([text, times]) => text.repeat(times)).join(''));
const settings = { seed: 7, numRuns: 200 };
const squeeze = (text) => text.replace(/\s/g, '');

describe.each(PLATFORMS)('$name', ({ capacity, read }) => {
  const shown = (markdown) => renderChunks(markdown, capacity).map((chunk) => read(chunk.blocks));

  test('any text fits, shows in full as itself, pings nobody and links only to the web', () => {
    fc.assert(
      fc.property(document, (markdown) => {
        const messages = shown(markdown);
        expect(squeeze(messages.map((message) => message.text).join(''))).toBe(
          squeeze(plainText(parseMarkdown(markdown))),
        );
        for (const { text, pings, links } of messages) {
          expect(text.trim() !== '' && text.isWellFormed() && text.length <= capacity.limit).toBe(true);
          expect([...pings, ...links.filter((link) => !link.startsWith('https://'))]).toEqual([]);
        }
      }),
      settings,
    );
  });

  test('a long code block is cut between lines, and every part is still code', () => {
    const line = phrase.map((text) => `  x${text.replaceAll('\n', '')};`);
    fc.assert(
      fc.property(fc.array(line, { minLength: 1, maxLength: 5 }), (lines) => {
        const code = Array(300).fill(lines.join('\n')).join('\n');
        const messages = shown(codeBlock(code, 'ts'));
        expect(messages.map((message) => message.codeBlocks.join('?')).join('\n')).toBe(code);
      }),
      { ...settings, numRuns: 15 },
    );
  });

  test('cuts fall between paragraphs, and never inside an emoji', () => {
    const paragraph = 'Some words here. '.repeat(40).trim();
    const paragraphs = shown(Array(20).fill(paragraph).join('\n\n')).flatMap(({ text }) =>
      text.split('\n\n'),
    );
    expect(paragraphs).toEqual(Array(20).fill(paragraph));
    for (const { text } of shown('👩‍👩‍👧'.repeat(900))) expect(text.replaceAll('👩‍👩‍👧', '')).toBe('');
  });
});

const SAMPLE =
  '# Plan\n\n1. **a** *b*\n   - `c`\n2. [d](https://example.com) notes.md\n\n> e < f\n\n| g | h |\n|-|-|\n| 1 | 2 |';

test('headings, lists, quotes and tables take the nearest form', () => {
  const [{ blocks }] = renderChunks(SAMPLE, telegram.capacity);
  expect(telegram.toHtml(blocks)).toBe(
    '<b>Plan</b>\n\n1. <b>a</b> <i>b</i>\n  • <code>c</code>\n2. <a href="https://example.com">d</a> notes.md\n\n<blockquote>e &lt; f</blockquote>\n\n<b>g</b> | <b>h</b>\n1 | 2',
  );
  expect(discord.toMarkdown(blocks)).toBe(
    '**Plan**\n\n1. **a** *b*\n  • `c`\n2. [d](<https://example.com>) notes.md\n\n> e \\< f\n\n**g** \\| **h**\n1 \\| 2',
  );
});

test('blank, deeply nested and oversized text', () => {
  expect(renderChunks(' \n', slack.capacity)).toEqual([]);
  expect(renderChunks(`${'>'.repeat(200)} deep`, slack.capacity)[0].text).toContain('deep');
  expect(() => renderChunks('a'.repeat(200_001), slack.capacity)).toThrow('longer than 200,000');
});
