import MarkdownIt, { type Token } from 'markdown-it';
import type { Block, Span } from '../types.ts';

const MAX_LINK_LENGTH = 1000;
/** The parser drops whatever is nested deeper than 100 levels. */
const MAX_DEPTH = 90;
const MENTION = /((?<![\p{L}\p{N}_])@\w[\w@]*)/u;

const parser = new MarkdownIt({ html: false, linkify: true });
// Otherwise a file name such as notes.md becomes a link.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

/** Other schemes do things inside a chat app: tg://user, for one, mentions a person. */
function isWebLink(href: string): boolean {
  return (
    /^https?:\/\/[\w.-]+(:\d+)?([/?#]|$)/i.test(href) && href.length <= MAX_LINK_LENGTH && URL.canParse(href)
  );
}

function asLink(label: Span[], href: string): Span[] {
  const text = label.map((span) => span.text).join('');
  if (isWebLink(href)) return [{ text: text.trim() ? text.replaceAll('\n', ' ') : href, href }];
  return text === href || !href
    ? label
    : [...label, { text: ' (' }, { text: href, code: true }, { text: ')' }];
}

function inlineSpans(tokens: Token[], bold: boolean): Span[] {
  const spans: Span[] = [];
  const depth = { strong: Number(bold), em: 0, s: 0 };
  const links: { start: number; href: string }[] = [];
  for (const token of tokens) {
    const style = { bold: depth.strong > 0, italic: depth.em > 0, strike: depth.s > 0 };
    if (token.tag === 'strong' || token.tag === 'em' || token.tag === 's') depth[token.tag] += token.nesting;
    else if (token.type === 'link_open')
      links.push({ start: spans.length, href: String(token.attrGet('href')) });
    else if (token.type === 'link_close') {
      const { start = 0, href = '' } = links.pop() ?? {};
      for (const span of asLink(spans.splice(start), href)) spans.push(span);
    } else if (token.type === 'image') {
      spans.push(...asLink([{ text: token.content, code: true }], String(token.attrGet('src'))));
    } else if (token.type === 'code_inline') spans.push({ text: token.content, code: true });
    else if (token.tag === 'br') spans.push({ text: '\n' });
    else {
      // No platform notifies a person whose name is shown as code.
      token.content
        .split(MENTION)
        .forEach((text, index) => spans.push(index % 2 ? { text, code: true } : { text, ...style }));
    }
  }
  return spans;
}

/** Flattens Markdown to what every platform can show. Lists, headings and tables become lines of text. */
class Flattener {
  readonly blocks: Block[] = [];
  /** The next number of each open list, or null for bullets. */
  private readonly lists: (number | null)[] = [];
  private quotes = 0;
  private bold = false;
  private gap = '';
  private bullet = '';

  take(token: Token): void {
    const opens = token.nesting > 0;
    switch (token.tag || token.type) {
      case 'inline':
        return this.write(inlineSpans(token.children ?? [], this.bold));
      case 'code':
        return this.writeCode(token);
      case 'hr':
        this.write([{ text: '———' }]);
        return this.endLine();
      case 'blockquote':
        this.quotes += token.nesting;
        return;
      case 'ul':
      case 'ol':
        if (opens) this.lists.push(token.tag === 'ol' ? Number(token.attrGet('start') ?? 1) : null);
        else this.lists.pop();
        return opens ? undefined : this.endLine();
      case 'li':
        return opens ? this.startItem() : this.flushBullet();
      case 'th':
      case 'td':
        this.bold = opens && token.tag === 'th';
        if (!opens) this.gap = ' | ';
        return;
      case 'tr':
      case 'thead':
        if (!opens) this.gap = '\n';
        return;
      default:
        this.bold = opens && token.type === 'heading_open';
        if (!opens) this.endLine();
    }
  }

  private endLine(): void {
    this.gap = this.lists.length > 0 ? '\n' : '\n\n';
  }

  private startItem(): void {
    this.flushBullet();
    const number = this.lists.pop() ?? null;
    this.bullet = '  '.repeat(this.lists.length) + (number === null ? '• ' : `${number}. `);
    this.lists.push(number === null ? null : number + 1);
  }

  private flushBullet(): void {
    if (!this.bullet) return;
    this.write([]);
    this.endLine();
  }

  private writeCode(token: Token): void {
    this.flushBullet();
    const language = /^[\w+#-]{1,20}(?=\s|$)/.exec(token.info.trim())?.[0];
    this.blocks.push({ kind: 'code', language, spans: [{ text: token.content }] });
  }

  private write(spans: Span[]): void {
    const kind = this.quotes > 0 ? 'quote' : 'text';
    let block = this.blocks.at(-1);
    if (block?.kind === kind) block.spans.push({ text: this.gap });
    else this.blocks.push((block = { kind, spans: [] }));
    for (const span of [{ text: this.bullet }, ...spans]) block.spans.push(span);
    this.gap = this.bullet = '';
  }
}

export function parseMarkdown(markdown: string): Block[] {
  const tokens = parser.parse(markdown, {});
  if (tokens.some((token) => token.level > MAX_DEPTH)) return [{ kind: 'code', spans: [{ text: markdown }] }];
  const flattener = new Flattener();
  for (const token of tokens) flattener.take(token);
  return flattener.blocks;
}
