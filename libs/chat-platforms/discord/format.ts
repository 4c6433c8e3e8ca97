import { type Capacity, textOf } from '../rendering/split.ts';
import type { Block, Span } from '../types.ts';

/** Keeps apart markers that Discord would read as one. It has no escape inside code. */
const ZERO_WIDTH_SPACE = '\u200b';

export function escape(text: string): string {
  return text.replace(/[\\*_~`|<>[\]@#]/g, '\\$&').replace(/^( *)-/gm, '$1\\-');
}

const breakBackticks = (code: string): string => code.replace(/`(?=`)/g, `\`${ZERO_WIDTH_SPACE}`);

function styled(text: string, span: Span): string {
  if (span.href) {
    if (text === span.href) return `<${text}>`;
    return `[${escape(text)}](<${span.href.replaceAll('(', '%28').replaceAll(')', '%29')}>)`;
  }
  if (span.code) return text.includes('`') ? `\`\` ${breakBackticks(text)} \`\`` : `\`${text}\``;
  const stars = (span.bold ? '**' : '') + (span.italic ? '*' : '');
  const strike = span.strike ? '~~' : '';
  return strike + stars + escape(text) + stars + strike;
}

const isStyled = (span?: Span): boolean => !!span && !!(span.bold || span.italic || span.strike || span.code);

function inline(spans: Span[]): string {
  return spans
    .map((span, index) => {
      // A marker counts only when it touches the text, and does not carry over a line break.
      const markup = span.text.replace(/\S(?:[^\n]*\S)?/g, (text) => styled(text, span));
      return isStyled(span) && isStyled(spans[index - 1]) ? ZERO_WIDTH_SPACE + markup : markup;
    })
    .join('');
}

function blockMarkdown({ kind, language = '', spans }: Block): string {
  if (kind === 'text') return inline(spans);
  if (kind === 'quote') return `> ${inline(spans).replaceAll('\n', '\n> ')}`;
  const code = textOf(spans).replace(/`{3,}/g, breakBackticks);
  // Discord takes a first line with any other character as part of the code.
  return `\`\`\`${language.replaceAll('#', 's')}\n${code}\n\`\`\``;
}

export const toMarkdown = (blocks: Block[]): string => blocks.map(blockMarkdown).join('\n\n');

export const capacity: Capacity = { limit: 2000, size: (blocks) => toMarkdown(blocks).length };
