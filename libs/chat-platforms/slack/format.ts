import type { KnownBlock, RichTextBlock, RichTextLink, RichTextText } from '@slack/web-api';
import { checkedButtons } from '../buttons.ts';
import { plainText } from '../rendering/render.ts';
import type { Capacity } from '../rendering/split.ts';
import { shorten } from '../text.ts';
import type { Block, Button, Span } from '../types.ts';

const SECTIONS = {
  text: 'rich_text_section',
  quote: 'rich_text_quote',
  code: 'rich_text_preformatted',
} as const;

function toElement({ text, href, bold, italic, strike, code }: Span): RichTextText | RichTextLink {
  if (href) return { type: 'link', url: href, text };
  const styles = Object.entries({ bold, italic, strike, code }).filter(([, on]) => on);
  return { type: 'text', text, ...(styles.length > 0 && { style: Object.fromEntries(styles) }) };
}

/** Rich text is structure rather than markup, so no text can turn into a mention or a link. */
function toRichText(blocks: Block[]): RichTextBlock {
  return {
    type: 'rich_text',
    elements: blocks.map((block) => ({ type: SECTIONS[block.kind], elements: block.spans.map(toElement) })),
  };
}

/** `chat.update` has no way to forbid unfurling, so an edit shows each address as code. */
export function withoutLinks(blocks: Block[]): Block[] {
  const unlink = (span: Span): Span[] => {
    if (!span.href) return [span];
    const address = { text: span.href, code: true };
    return span.text === span.href ? [address] : [{ text: `${span.text} ` }, address];
  };
  return blocks.map((block) => ({ ...block, spans: block.spans.flatMap(unlink) }));
}

/** Shown in notifications. Slack parses this one, so it holds neither markup nor anything like an address. */
function notification(blocks: Block[]): string {
  return shorten(plainText(blocks), 300)
    .replace(/\S*(:\/\/|[\p{L}\p{N}]\.\p{L})\S*/gu, '…')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;');
}

export function toContent(
  blocks: Block[],
  buttons?: Button[],
): { text: string; blocks: KnownBlock[]; parse: 'none' } {
  const elements = checkedButtons(buttons).map(({ label, value, style }, index) => ({
    type: 'button' as const,
    action_id: `button-${index}`,
    text: { type: 'plain_text' as const, text: label },
    value,
    style,
  }));
  const actions = elements.length > 0 ? [{ type: 'actions' as const, elements }] : [];
  return { text: notification(blocks), blocks: [toRichText(blocks), ...actions], parse: 'none' };
}

export const capacity: Capacity = {
  limit: 3000,
  // Slack also refuses blocks that are large as a whole, without saying from what size: stay under 9,000.
  size: (blocks) =>
    Math.max(plainText(blocks).length, JSON.stringify(toRichText(withoutLinks(blocks))).length / 3),
};
