import { invalid, tooLarge } from '#errors';
import { type FileReference, referencesOf } from './resolve-entry.ts';
import { type ListedServer, listServer, serversAt } from './server-list.ts';
import { HERMES_ONLY, looksLikeEntry } from './written-entry.ts';
import { isMapping, parseYaml } from './yaml-text.ts';

export type PastedServer = ListedServer & { variables: string[]; files: FileReference[] };

const MAX_PASTED_CHARACTERS = 256 * 1024;

/** Where Hermes and other clients keep their servers. */
const ROOTS = [
  ['mcp_servers'],
  ['mcpServers'],
  ['servers'],
  ['context_servers'],
  ['mcp', 'servers'],
  ['mcp'],
];

const STRING_OR_COMMENT = /"(?:\\.|[^"\\\n])*"?|'[^'\n]*'|(?<!:)\/\/.*|\/\*[^]*?(?:\*\/|$)/g;

/** Undoes what web pages, chats and editors do to a block, keeping its line numbers. */
function tidy(pasted: string): string {
  let text = pasted
    .replace(/\r\n?/g, '\n')
    .replace(/[\ufeff\u200b]/g, '')
    .replaceAll('\u00a0', ' ');
  const fenced = /^ *```.*\n([^]*?)^ *```/m.exec(text);
  if (fenced) text = '\n'.repeat(text.slice(0, fenced.index).split('\n').length) + fenced[1];
  text = text.replace(/^[ \t]+/gm, (indent) => indent.replaceAll('\t', '    '));
  if (!text.includes('"')) text = text.replace(/[“”]/g, '"');

  const json = text
    .replace(STRING_OR_COMMENT, (found) => (found.startsWith('/') ? found.replace(/./g, ' ') : found))
    .trimEnd();
  if (json.trimStart().startsWith('{')) return json;
  // The inside of an object, copied without its outer braces.
  return /^"[^"\n]+" *: *\{/.test(json.trimStart()) ? `{${json}}` : text;
}

/**
 * Reads a block of YAML or JSON from Hermes or another client, and lists what each entry refers to.
 * It looks at nothing but the text. `soleName` names an entry that was pasted without a name.
 */
export function readPastedBlock(pasted: string, soleName = 'server'): PastedServer[] {
  if (pasted.length > MAX_PASTED_CHARACTERS) {
    throw tooLarge(
      'config_too_large',
      'The pasted text is larger than 256 KB.',
      'Paste only the block of servers.',
    );
  }
  const yaml = parseYaml(tidy(pasted), 'The pasted text');
  const at = (path: string[]): unknown =>
    path.reduce((node, key) => (isMapping(node) ? node[key] : undefined), yaml.value);
  const root = ROOTS.find((path) => at(path) !== undefined && !looksLikeEntry(at(path)));
  const isSole = !root && (looksLikeEntry(yaml.value) || /^https?:\/\/\S+$/.test(pasted.trim()));
  const hasServers = root || (isMapping(yaml.value) && Object.values(yaml.value).some(looksLikeEntry));
  const written = Object.entries(
    isSole ? { [soleName]: yaml.value } : hasServers ? serversAt(yaml, root ?? []) : {},
  );
  if (written.length === 0) {
    throw invalid(
      'no_servers_pasted',
      'The pasted text names no server.',
      'Paste a whole mcp_servers or mcpServers block.',
    );
  }
  return written.map(([name, value]) => {
    const server = listServer(name, value);
    const dropped = HERMES_ONLY.filter((key) => isMapping(value) && key in value);
    server.notes.push(
      ...dropped.map((key) => `${key} is a setting of Hermes's own client, and is not carried over.`),
    );
    return { ...server, ...referencesOf(server.entry ?? {}) };
  });
}
