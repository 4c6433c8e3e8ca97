import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml';
import { invalid, messageOf, type RoostError, tooLarge } from '#errors';
import { MAX_TEXT_BYTES } from './text-file.ts';

export type Mapping = Record<string, unknown>;

export function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export interface ParsedYaml {
  document: Document.Parsed;
  value: unknown;
  /** An error that points at the key with this path. */
  errorAt(path: string[], problem: string): RoostError;
  /** Refuses a repeated key at or under this path, where the later one would silently win. */
  assertUniqueKeys(path: string[]): void;
}

/**
 * Reads YAML or JSON. Every scalar but null stays the text that was typed, so `1.10`, `007` and `no` reach a
 * server unchanged. Errors give a position and never the line itself, which may hold a secret.
 */
export function parseYaml(text: string, label: string): ParsedYaml {
  if (text.length > MAX_TEXT_BYTES)
    throw tooLarge('config_too_large', `${label} is larger than 4 MB.`, 'Check that it is the right text.');
  const lineCounter = new LineCounter();
  const errorAtOffset = (offset: number, problem: string): RoostError => {
    const { line, col } = lineCounter.linePos(offset);
    return invalid(
      'config_syntax',
      `${label}, line ${line}, column ${col}: ${problem}.`,
      'Correct the indentation or punctuation there. Nothing was changed.',
    );
  };
  const document = parseDocument(text.replace(/\r(?!\n)/g, '\n'), {
    schema: 'failsafe',
    customTags: ['null'],
    merge: true,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'error',
    lineCounter,
  });
  const [error] = document.errors;
  if (error) throw errorAtOffset(error.pos[0], error.message.replace(/: ["'].*/s, ''));

  // A password that starts with ! would otherwise be read as a tag on an empty value.
  const tag = document.warnings.find(
    ({ code, pos }) => code === 'TAG_RESOLVE_FAILED' && !text.startsWith('!!', pos[0]),
  );
  if (tag) throw errorAtOffset(tag.pos[0], 'a value that starts with ! must be in quotes');

  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: 1000 });
    // Throws for an anchor that contains itself.
    JSON.stringify(value);
  } catch (cause) {
    throw invalid(
      'config_syntax',
      `${label} cannot be read: ${messageOf(cause).split(/[:\n]/)[0]}.`,
      'Put a value that starts with * or & in quotes.',
    );
  }

  const offsetOf = (node: unknown): number => (isNode(node) ? (node.range?.[0] ?? 0) : 0);
  function assertUnique(node: unknown, [wanted, ...rest]: string[]): void {
    if (!isMap(node)) return;
    const seen = new Set<unknown>();
    for (const { key, value: child } of node.items) {
      if (!isScalar(key) || (wanted !== undefined && key.value !== wanted)) continue;
      if (seen.has(key.value)) throw errorAtOffset(offsetOf(key), `"${key.source}" is given twice`);
      seen.add(key.value);
      assertUnique(child, rest);
    }
  }
  return {
    document,
    value,
    assertUniqueKeys: (path) => assertUnique(document.contents, path),
    errorAt(path, problem) {
      const parent = document.getIn(path.slice(0, -1), true);
      const pair = isMap(parent)
        ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))
        : undefined;
      return errorAtOffset(offsetOf(pair?.key), problem);
    },
  };
}
