import { isUtf8 } from 'node:buffer';
import type { CallToolResult } from '@modelcontextprotocol/server';
import { type RoostError, unavailable } from '#errors';
import { describeNetworkError } from '#net';
import { pdfText } from './extract-text.ts';

/** In the `_meta` of a failed result: the error's code, such as `sign_in_required` or `outcome_unknown`. */
export const ERROR_CODE_KEY = 'roost/error-code';
export const MAX_FILE_BYTES = 10_000_000;
const PAGE_CHARACTERS = 20_000;
const NEVER_SENT =
  /^(dns_failed|connection_refused|unreachable|tls_(?!failed)|private_address|proxy_refused)/;

export function textResult(text: string): CallToolResult {
  return { content: [{ type: 'text', text }] };
}

/** JSON without empty fields, which cost the model tokens and tell it nothing. */
export function jsonResult(value: object): CallToolResult {
  return textResult(
    JSON.stringify(value, (_, field: unknown) => (field === null || field === '' ? undefined : field)),
  );
}

export function errorResult({ message, fix, code }: RoostError): CallToolResult {
  return { ...textResult(`${message} ${fix}`), isError: true, _meta: { [ERROR_CODE_KEY]: code } };
}

export function outcomeUnknown(reason: string, cause?: unknown): RoostError {
  return unavailable(
    'outcome_unknown',
    `${reason} The change may or may not have been made, and it was not repeated.`,
    'Check whether it happened before you try again.',
    cause,
  );
}

export function failedWrite(error: unknown, url: URL): RoostError {
  const failure = describeNetworkError(error, url);
  return NEVER_SENT.test(failure.code) ? failure : outcomeUnknown(failure.message, error);
}

/** One page of a long text. `advice` says how to get the rest. */
export function excerpt(
  text: string,
  offset: number,
  { size = PAGE_CHARACTERS, advice = (end: number): string => `Call again with offset ${end}.` } = {},
): string {
  let end = offset + size;
  if (end >= text.length) return text.slice(offset);
  // Never between the halves of a surrogate pair.
  if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end--;
  return `${text.slice(offset, end)}\n[Cut at character ${end} of ${text.length}. ${advice(end)}]`;
}

export interface FileContent {
  name: string;
  type: string;
  bytes: Buffer;
}

/** Text where there is some, an image where models take it, and otherwise the file itself. */
export async function fileResult(
  { name, type, bytes }: FileContent,
  { offset = 0, as_file = false } = {},
): Promise<CallToolResult> {
  if (!as_file) {
    if (/^image\/(png|jpeg|gif|webp)$/.test(type)) {
      return { content: [{ type: 'image', mimeType: type, data: bytes.toString('base64') }] };
    }
    const text = await textOf(bytes);
    if (text !== undefined) return textResult(excerpt(text, offset));
  }
  const resource = {
    uri: `file:///${encodeURIComponent(name.toWellFormed())}`,
    mimeType: type,
    blob: bytes.toString('base64'),
  };
  return { content: [{ type: 'resource', resource }] };
}

async function textOf(bytes: Buffer): Promise<string | undefined> {
  if (bytes.toString('latin1', 0, 5) === '%PDF-') return pdfText(bytes);
  return isUtf8(bytes) && !bytes.includes(0) ? new TextDecoder().decode(bytes) : undefined;
}
