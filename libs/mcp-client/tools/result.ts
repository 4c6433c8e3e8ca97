import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import {
  canonicalJson,
  isDeeperThan,
  isObject,
  type JsonObject,
  listOf,
  parseJson,
  textOf,
} from '../json.ts';
import { LIMITS } from '../limits.ts';

/** Keeps a long result's whole text, and returns a sentence that tells the agent how to read on from `offset`. */
export type KeepText = (text: string, offset: number) => string | Promise<string>;

export interface ShapeOptions {
  /** Without it nothing is cut, because the rest would be lost. */
  keep?: KeepText;
  maxCharacters?: number;
  /** Reports a tool's error in words alone. Hermes stops calling a server after three `isError` results in a row. */
  errorsAsText?: boolean;
  /** Applied to all text, as with `connection.redact`. */
  redact?: (text: string) => string;
}

export const RESULT_CHARACTERS = 50_000;

/** The formats that every model provider takes, by how their base64 begins: servers' own labels are often wrong. */
const IMAGE_TYPES = {
  iVBORw0KGg: 'image/png',
  '/9j/': 'image/jpeg',
  R0lGOD: 'image/gif',
  UklGR: 'image/webp',
};
const TEXTUAL_TYPE = /^text\/|[/+](json|xml|yaml|javascript)\b/i;

function text(value: string): ContentBlock {
  return { type: 'text', text: value };
}

function asJson(value: unknown): string {
  return isDeeperThan(value, 10 * LIMITS.schemaDepth)
    ? '[Data nested too deeply to show]'
    : JSON.stringify(value);
}

function shapeBinary(encoded: string, mimeType: string, uri: string | undefined): ContentBlock[] {
  const data = encoded.replace(/^data:[^,]*,/, '');
  const label = uri ? `Resource ${uri}` : 'Attachment';
  const imageType = Object.entries(IMAGE_TYPES).find(([start]) => data.startsWith(start))?.[1];
  if (imageType && mimeType.startsWith('image/')) {
    return [
      ...(uri ? [text(`[${label} (${imageType})]`)] : []),
      { type: 'image', data, mimeType: imageType },
    ];
  }
  const bytes = /^\s*</.test(data) ? Buffer.from(data) : Buffer.from(data, 'base64');
  // This covers SVG, which providers refuse as an image, on this turn and on every later one.
  if (TEXTUAL_TYPE.test(mimeType)) return [text(`[${label} (${mimeType}), as text]\n${bytes.toString()}`)];
  const resource = { uri: uri ?? 'attachment:file', mimeType, blob: bytes.toString('base64') };
  return [
    text(`[${label} (${mimeType}, ${bytes.length} bytes), attached as a file]`),
    { type: 'resource', resource },
  ];
}

function shapeResource({ uri, mimeType, text: body, blob }: JsonObject): ContentBlock[] | undefined {
  const type = textOf(mimeType);
  if (typeof body === 'string') return [text(`[Resource ${textOf(uri) ?? ''} (${type ?? 'text'})]\n${body}`)];
  return typeof blob === 'string'
    ? shapeBinary(blob, type ?? 'application/octet-stream', textOf(uri))
    : undefined;
}

function shapeBlock(block: unknown): ContentBlock[] {
  if (!isObject(block)) return [text(textOf(block) ?? asJson(block))];
  const { type, data, mimeType } = block;
  if (type === 'text' && typeof block.text === 'string') return [text(block.text)];
  if (type === 'image' && typeof data === 'string')
    return shapeBinary(data, textOf(mimeType) ?? 'image/unknown', undefined);
  if (type === 'audio' && typeof data === 'string' && typeof mimeType === 'string')
    return [{ type, data, mimeType }];
  if (type === 'resource_link')
    return [text(`[Link to a resource] ${asJson({ ...block, type: undefined })}`)];
  const resource =
    type === 'resource' && isObject(block.resource) ? shapeResource(block.resource) : undefined;
  return resource ?? [text(`[Content of an unknown kind] ${asJson(block)}`)];
}

/** Servers usually send structured content twice, and the agent needs it once. */
function structuredText(structured: unknown, content: ContentBlock[]): ContentBlock[] {
  if (structured == null) return [];
  const json = asJson(structured);
  const only =
    isObject(structured) && Object.keys(structured).length === 1 ? Object.values(structured)[0] : undefined;
  const repeats = (body: string): boolean => {
    if (body === json || body === only) return true;
    const parsed = /^\s*[[{]/.test(body) && /^[[{]/.test(json) ? parseJson(body) : undefined;
    if (parsed === undefined || [parsed, structured].some((value) => isDeeperThan(value, LIMITS.schemaDepth)))
      return false;
    return canonicalJson(parsed) === canonicalJson(structured);
  };
  return content.some((block) => block.type === 'text' && repeats(block.text)) ? [] : [text(json)];
}

/** Where to cut so that no character is split in two. */
export function cutPoint(whole: string, limit: number): number {
  return (whole.codePointAt(limit - 1) ?? 0) > 0xffff ? limit - 1 : Math.min(limit, whole.length);
}

async function cut(content: ContentBlock[], limit: number, keep: KeepText): Promise<ContentBlock[]> {
  const whole = content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');
  const end = cutPoint(whole, limit);
  const notice = `[Cut here, after ${end} of ${whole.length} characters. ${await keep(whole, end)}]`;
  return [text(`${whole.slice(0, end)}\n\n${notice}`), ...content.filter((block) => block.type !== 'text')];
}

/** Turns a server's result into blocks that an agent and its model can take. Nothing is dropped without a word. */
export async function shapeResult(
  result: CallToolResult,
  options: ShapeOptions = {},
): Promise<CallToolResult> {
  const { keep, redact, maxCharacters = RESULT_CHARACTERS } = options;
  let content = listOf(result.content).flatMap(shapeBlock);
  content.push(...structuredText(result.structuredContent, content));
  if (content.length === 0) content.push(text('[The tool returned no content.]'));
  const failed = result.isError === true;
  if (failed && options.errorsAsText) content.unshift(text('The tool reported an error:'));
  let length = 0;
  for (const block of content) {
    if (block.type !== 'text') continue;
    if (redact) block.text = redact(block.text);
    length += block.text.length;
  }
  if (keep && length > maxCharacters) content = await cut(content, maxCharacters, keep);
  return failed && !options.errorsAsText ? { content, isError: true } : { content };
}

/** A shaped result for a terminal or a log, with a line in place of each block that is not text. */
export function resultText(result: CallToolResult): string {
  const lines = result.content.map((block) => {
    if (block.type === 'text') return block.text;
    if (block.type !== 'image' && block.type !== 'audio') return `[${block.type}]`;
    return `[${block.mimeType}, ${Buffer.byteLength(block.data, 'base64')} bytes]`;
  });
  return lines.join('\n');
}
