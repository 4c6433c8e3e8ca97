import { plainText } from '../rendering/render.ts';
import { type Capacity, textOf } from '../rendering/split.ts';
import type { Block, Span } from '../types.ts';

const MAX_LENGTH = 4096;
/** Telegram ignores formatting past this many entities in one message. */
const MAX_ENTITIES = 100;

const escape = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('"', '&quot;');

function tagsOf(span: Span): string[] {
  if (span.href) return [`a href="${escape(span.href)}"`];
  if (span.code) return ['code'];
  return [span.bold && 'b', span.italic && 'i', span.strike && 's'].filter((tag) => typeof tag === 'string');
}

const wrap = (html: string, tag: string): string => `<${tag}>${html}</${tag.split(' ')[0]}>`;

function blockHtml({ kind, language, spans }: Block): string {
  if (kind === 'code') {
    const code = escape(textOf(spans));
    return wrap(language ? wrap(code, `code class="language-${language}"`) : code, 'pre');
  }
  const html = spans.map((span) => tagsOf(span).reduce(wrap, escape(span.text))).join('');
  return kind === 'quote' ? wrap(html, 'blockquote') : html;
}

export const toHtml = (blocks: Block[]): string => blocks.map(blockHtml).join('\n\n');

export const capacity: Capacity = {
  limit: MAX_LENGTH,
  size(blocks) {
    const spans = blocks.flatMap((block) => block.spans);
    const entities = blocks.length + spans.flatMap(tagsOf).length;
    // Link addresses are not counted as text, but too many bytes of them are refused.
    const addresses = spans.reduce((sum, span) => sum + (span.href?.length ?? 0), 0);
    return entities > MAX_ENTITIES ? Infinity : Math.max(plainText(blocks).length, addresses);
  },
};
