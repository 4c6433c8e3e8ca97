import type { Block, Span } from '../types.ts';

export interface Capacity {
  limit: number;
  /** What these blocks count towards the limit once formatted. */
  size(blocks: Block[]): number;
}

/** A span, and where it starts in the text of the whole reply. */
interface Piece {
  block: Block;
  span: Span;
  start: number;
}

const graphemes = new Intl.Segmenter();

export const textOf = (spans: Span[]): string => spans.map((span) => span.text).join('');

const styleOf = (span: Span): string =>
  [span.bold, span.italic, span.strike, span.code].map((on) => (on ? 1 : 0)).join('') + (span.href ?? '');

/** Joins neighbours of one style and drops blank edges, but keeps the first line's indentation. */
function tidy(block: Block): Block[] {
  const visible = (span: Span): boolean => span.text.trim() !== '';
  const spans: Span[] = [];
  for (const span of block.spans.slice(0, block.spans.findLastIndex(visible) + 1)) {
    const previous = spans.at(-1);
    const text = previous ? span.text : span.text.replace(/^\n+/, '');
    if (previous && styleOf(previous) === styleOf(span)) previous.text += text;
    else if (text) spans.push({ ...span, text });
  }
  const last = spans.at(-1);
  if (!last) return [];
  last.text = block.kind === 'code' ? last.text.replace(/(?<!\n)\n+$/, '') : last.text.trimEnd();
  return [{ ...block, spans }];
}

function slice(pieces: Piece[], first: number, from: number, to: number): Block[] {
  const blocks = new Map<Block, Block>();
  for (let index = first, piece; (piece = pieces[index]) && piece.start < to; index++) {
    const copy: Block = blocks.get(piece.block) ?? { ...piece.block, spans: [] };
    blocks.set(piece.block, copy);
    const text = piece.span.text.slice(Math.max(0, from - piece.start), to - piece.start);
    copy.spans.push({ ...piece.span, text });
  }
  return [...blocks.values()].flatMap(tidy);
}

/** The best place to cut `text` at or before `most`: a paragraph, a line, a word, or at least a whole character. */
function breakBefore(text: string, most: number): number {
  for (const separator of ['\n\n', '\n', ' ']) {
    const index = text.slice(0, most).lastIndexOf(separator);
    if (index >= most / 2) return index + separator.length;
  }
  const whole = graphemes.segment(text).containing(most)?.index;
  if (whole) return whole;
  return text.slice(0, most).isWellFormed() ? most : most - 1;
}

/** Cuts the text before it is formatted, so no cut can fall inside markup or leave a code block open. */
export function split(blocks: Block[], capacity: Capacity): Block[][] {
  const pieces: Piece[] = [];
  let text = '';
  for (const block of blocks) {
    for (const span of [...block.spans, { text: '\n\n' }]) {
      if (span.text) pieces.push({ block, span, start: text.length });
      text += span.text;
    }
  }

  const messages: Block[][] = [];
  for (let from = 0, first = 0; from < text.length;) {
    while ((pieces[first + 1]?.start ?? Infinity) <= from) first++;
    const take = (length: number): Block[] => slice(pieces, first, from, from + length);
    const fits = (length: number): boolean => capacity.size(take(length)) <= capacity.limit;
    const rest = text.length - from;
    // Two characters always fit, so there is always progress.
    let length = Math.min(2, rest);
    for (
      let most = Math.min(rest, capacity.limit + 2), guess = most;
      length < most;
      guess = Math.ceil((length + most) / 2)
    ) {
      if (fits(guess)) length = guess;
      else most = guess - 1;
    }
    // A shorter text can be the larger one, as when the cut turns a bare address into a labelled link.
    while (length < rest) {
      length = breakBefore(text.slice(from, from + length + 2), length);
      if (length <= 2 || fits(length)) break;
      length--;
    }
    messages.push(take(length));
    from += length;
  }
  return messages.filter((message) => message.length > 0);
}
