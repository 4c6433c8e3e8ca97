import type { RichBlock, RichText } from 'grammy/types';

function inline(text: RichText | undefined): string {
  if (typeof text !== 'object') return text ?? '';
  if (Array.isArray(text)) return text.map(inline).join('');
  if (text.type === 'url') return `${inline(text.text)} (${text.url})`;
  if (text.type === 'custom_emoji') return text.alternative_text;
  if (text.type === 'mathematical_expression') return text.expression;
  return 'text' in text ? inline(text.text) : '';
}

function blockText(block: RichBlock): string {
  switch (block.type) {
    case 'list':
      return block.items.map(({ label, blocks }) => `${label} ${richText(blocks)}`).join('\n');
    case 'table':
      return block.cells.map((row) => row.map(({ text }) => inline(text)).join(' | ')).join('\n');
    case 'details':
      return `${inline(block.summary)}\n${richText(block.blocks)}`;
    case 'mathematical_expression':
      return block.expression;
    case 'divider':
    case 'anchor':
      return '';
    default:
      if ('blocks' in block) return richText(block.blocks);
      return 'text' in block ? inline(block.text) : `[${block.type}, not included]`;
  }
}

/** A message with headings, lists or tables comes as blocks, and has no `text`. */
export function richText(blocks: RichBlock[]): string {
  return blocks.map(blockText).filter(Boolean).join('\n\n');
}
