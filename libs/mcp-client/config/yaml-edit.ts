// Edits are spliced into the text, so every line that they do not concern stays byte for byte as it was.
import { isDeepStrictEqual } from 'node:util';
import {
  CST,
  Document,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  Lexer,
  type Pair,
  stringify,
  type YAMLMap,
} from 'yaml';
import { conflict } from '#errors';
import { isMapping, type Mapping, parseYaml } from './yaml-text.ts';

export interface YamlEdit {
  path: string[];
  /** Undefined removes the key, and with it any mapping that it leaves empty. */
  value: unknown;
}

// Hermes reads YAML 1.1, in which a bare `no` or `12:30` is not text.
const STYLE = { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false } as const;

export function editYaml(original: string, { path, value }: YamlEdit, label: string): string {
  const text = original.replace(/\r\n?/g, '\n').replace(/(?<=[^\n])$/, '\n');
  const before = parseYaml(text, label);
  const expected = setIn(
    before.value,
    path,
    value === undefined ? undefined : parseYaml(stringify(value, STYLE), label).value,
  );
  if (isDeepStrictEqual(expected, before.value ?? undefined)) return original;

  const root = before.document.contents;
  const edited = isMap(root)
    ? editMap(text, root, before.value, { path, value })
    : text.replace(/^(null|~)\n/m, '') + stringify(setIn(undefined, path, value), STYLE);
  if (!readsAs(edited, expected)) {
    throw conflict(
      'config_not_editable',
      `Changing ${path.join('.')} in ${label} would change other settings too, so nothing was saved.`,
      'It probably shares a YAML anchor (&name) with them. Make this change by hand.',
    );
  }
  return original.includes('\r\n') ? edited.replaceAll('\n', '\r\n') : edited;
}

function readsAs(text: string, expected: unknown): boolean {
  try {
    return isDeepStrictEqual(parseYaml(text, '').value ?? {}, expected ?? {});
  } catch {
    return false;
  }
}

function setIn(tree: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  if (value === undefined && !(isMapping(tree) && Object.hasOwn(tree, key))) return tree ?? undefined;
  const mapping: Mapping = isMapping(tree) ? tree : {};
  const child = setIn(Object.hasOwn(mapping, key) ? mapping[key] : undefined, rest, value);
  const entries = Object.entries({ ...mapping, [key]: child }).filter(([, item]) => item !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function editMap(text: string, map: YAMLMap, tree: unknown, edit: YamlEdit): string {
  const [key = '', ...rest] = edit.path;
  const subtree = isMapping(tree) && Object.hasOwn(tree, key) ? tree[key] : undefined;
  const replacement = setIn(subtree, rest, edit.value);
  const pair = map.items.findLast((item) => isScalar(item.key) && item.key.value === key);
  if (rest.length > 0 && replacement !== undefined && isMap(pair?.value) && pair.value.items.length > 0) {
    return editMap(text, pair.value, subtree, { path: rest, value: edit.value });
  }

  const indent = /^ */.exec(text.slice(lineStart(text, startOf(map))))?.[0] ?? '';
  const indented = (block: string): string => block.replace(/^(?=.)/gm, indent);
  if (map.flow) {
    const flow = editFlowMap(map, key, replacement).replaceAll('\n', `\n${indent} `);
    return text.slice(0, startOf(map)) + flow + text.slice(endOf(map));
  }
  const written = replacement === undefined ? '' : stringify({ [key]: replacement }, STYLE);
  const end = text.indexOf('\n', endOf(pair ?? map) - 1) + 1;
  const start = pair ? lineStart(text, startOf(pair.key)) : end;
  return text.slice(0, start) + indented(commentsIn(text.slice(start, end)) + written) + text.slice(end);
}

function editFlowMap(map: YAMLMap, key: string, value: unknown): string {
  // Its own anchor and comments lie outside the text that is replaced.
  const copy = Object.assign(map.clone() as YAMLMap, {
    anchor: undefined,
    comment: null,
    commentBefore: null,
    spaceBefore: false,
  });
  copy.delete(key);
  if (value !== undefined) {
    copy.add({
      key,
      value: parseYaml(stringify(value, { ...STYLE, collectionStyle: 'flow' }), '').document.contents,
    });
  }
  return new Document(copy, { schema: 'failsafe', customTags: ['null'], merge: true })
    .toString({ lineWidth: 0, verifyAliasOrder: false })
    .trimEnd();
}

const lineStart = (text: string, offset: number): number => text.slice(0, offset).lastIndexOf('\n') + 1;
const startOf = (node: unknown): number => (isNode(node) ? (node.range?.[0] ?? 0) : 0);

/** Where the last value ends. A block's own range would take in the comments that follow it. */
function endOf(node: unknown): number {
  if (isPair(node)) {
    const { key, value }: Pair = node;
    return isNode(value) && endOf(value) > startOf(value) ? endOf(value) : endOf(key);
  }
  if (isCollection(node) && !node.flow) return endOf(node.items.at(-1));
  return isNode(node) ? (node.range?.[1] ?? 0) : 0;
}

function commentsIn(text: string): string {
  const comments = [...new Lexer().lex(text)].filter((token) => CST.tokenType(token) === 'comment');
  return comments.map((comment) => `${comment}\n`).join('');
}
