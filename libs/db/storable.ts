import type { Prisma } from './generated/client.ts';

/** Postgres holds neither NUL nor half a surrogate pair, and text from an agent or a server may have both. */
export function storableText(text: string): string {
  return text.toWellFormed().replaceAll('\0', '\uFFFD');
}

// In JSON text both appear only as escapes. Matching `\\` too keeps an escaped backslash from starting one.
const UNSTORABLE_ESCAPE = /\\\\|\\u(?:0000|d[89a-f][0-9a-f]{2})/g;

export function storableJson(value: object): Prisma.InputJsonObject {
  const text = JSON.stringify(value).replace(UNSTORABLE_ESCAPE, (found) =>
    found === '\\\\' ? found : '\uFFFD',
  );
  return JSON.parse(text) as Prisma.InputJsonObject;
}
