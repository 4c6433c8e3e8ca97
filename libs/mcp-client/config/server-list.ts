import { invalid, RoostError, tooLarge } from '#errors';
import { DEFAULTS } from '../server-entry.ts';
import { isEntryKey, looksLikeEntry, readEntry, type WrittenEntry } from './written-entry.ts';
import { isMapping, type Mapping, type ParsedYaml, parseYaml } from './yaml-text.ts';

const MAX_SERVERS = 1000;

/** A faulty entry costs only itself: it has `error` in place of `entry`. */
export type ListedServer = { name: string; notes: string[] } & (
  | { entry: WrittenEntry; error?: undefined }
  | { entry?: undefined; error: RoostError }
);

export interface Configuration {
  servers: ListedServer[];
  discoveryConcurrency: number;
  /** `mcp_servers`, or `mcpServers` in a file that has only that. */
  rootKey: string;
  /** The entries before they were read. */
  raw: Mapping;
}

export function checkServerName(name: string): string {
  if (/^[\p{L}\p{N}_][\p{L}\p{N}_.@/ -]{0,99}$/u.test(name) && name !== '__proto__') return name;
  throw invalid(
    'invalid_server_name',
    `${JSON.stringify(name.slice(0, 100))} cannot be a server's name.`,
    'Use up to 100 letters, digits, hyphens and underscores.',
  );
}

export function listServer(name: string, written: unknown): ListedServer {
  try {
    return { name, ...readEntry(name, written) };
  } catch (error) {
    if (error instanceof RoostError) return { name, notes: [], error };
    throw error;
  }
}

/** Much wrong indentation is still valid YAML, and would silently drop a server, a filter or `enabled: false`. */
export function serversAt(yaml: ParsedYaml, path: string[]): Mapping {
  yaml.assertUniqueKeys(path);
  const servers =
    path.reduce<unknown>((node, key) => (isMapping(node) ? node[key] : undefined), yaml.value) ?? {};
  if (Array.isArray(servers) && servers.length === 0) return {};
  if (!isMapping(servers))
    throw yaml.errorAt(path, `${path.join('.') || 'this'} must map each server's name to its settings`);
  if (Object.keys(servers).length > MAX_SERVERS) {
    throw tooLarge(
      'too_many_servers',
      `There are more than ${MAX_SERVERS} servers.`,
      'Remove those that you do not use.',
    );
  }
  for (const [name, written] of Object.entries(servers)) {
    if (isEntryKey(name) && !looksLikeEntry(written))
      throw yaml.errorAt([...path, name], `"${name}" must be indented under a server's name`);
    const inner = Object.entries(isMapping(written) ? written : {}).find(
      ([key, value]) => !isEntryKey(key) && looksLikeEntry(value),
    );
    if (inner)
      throw yaml.errorAt([...path, name, inner[0]], `the server "${inner[0]}" is indented under "${name}"`);
  }
  return servers;
}

/** Reads config.yaml. `expected` names servers that were there before, and so must not have slipped to the top level. */
export function readConfiguration(text: string, label: string, expected: string[] = []): Configuration {
  const yaml = parseYaml(text, label);
  const root = yaml.value ?? {};
  if (!isMapping(root)) throw yaml.errorAt([], 'the file must map settings to values');
  const rootKey = !('mcp_servers' in root) && 'mcpServers' in root ? 'mcpServers' : 'mcp_servers';
  const raw = serversAt(yaml, [rootKey]);
  const slipped = expected.find((name) => !Object.hasOwn(raw, name) && looksLikeEntry(root[name]));
  if (slipped) throw yaml.errorAt([slipped], `"${slipped}" must be indented under ${rootKey}`);

  const concurrency = Number(
    (isMapping(root.mcp) ? root.mcp.discovery_concurrency : null) ?? DEFAULTS.discoveryConcurrency,
  );
  if (!Number.isInteger(concurrency) || concurrency < 0) {
    throw yaml.errorAt(
      ['mcp', 'discovery_concurrency'],
      'discovery_concurrency must be a whole number, or 0 for no limit',
    );
  }
  const servers = Object.entries(raw).map(([name, written]) => listServer(name, written));
  return { servers, discoveryConcurrency: concurrency, rootKey, raw };
}
