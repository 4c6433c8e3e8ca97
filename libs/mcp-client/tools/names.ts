import { createHash } from 'node:crypto';

/** What model providers accept as a function's name. */
export const LONGEST_NAME = 64;
/** Leaves every tool at least 17 characters of its own. */
const LONGEST_ALIAS = 40;
const HASH_LENGTH = 8;

/** The same rule as Hermes's, so that Hermes leaves the result alone. */
export function sanitizeName(name: string): string {
  return name.replace(/[^A-Za-z0-9_]/gu, '_');
}

function withHash(stem: string, original: string, room: number): string {
  const hash = createHash('sha256').update(JSON.stringify(original)).digest('hex').slice(0, HASH_LENGTH);
  return `${stem.slice(0, room - HASH_LENGTH - 1)}_${hash}`;
}

/**
 * Gives each name a distinct safe form, whatever their order. A name that is already safe and short stays as it is,
 * so one thing's safe name is never another's original.
 */
function safeNames(names: Iterable<string>, room: number): Map<string, string> {
  const assigned = new Map<string, string>();
  const needHash: string[] = [];
  for (const [safe, rivals] of Map.groupBy(new Set(names), sanitizeName)) {
    for (const name of rivals) {
      if (safe.length <= room && (name === safe || rivals.length === 1)) assigned.set(name, safe);
      else needHash.push(name);
    }
  }
  const taken = new Set(assigned.values());
  for (const name of needHash.sort()) {
    let safe = withHash(sanitizeName(name), name, room);
    while (taken.has(safe)) safe = withHash(sanitizeName(name), safe, room);
    taken.add(safe);
    assigned.set(name, safe);
  }
  return assigned;
}

/** The part of a tool's name that stands for its server, chosen so that no two servers' tools can share a name. */
export function serverAliases(names: Iterable<string>): Map<string, string> {
  const aliases = safeNames(names, LONGEST_ALIAS);
  const all = [...aliases.values()];
  for (const [name, alias] of aliases) {
    // Otherwise the tool `b__c` of `a` would be the tool `c` of `a__b`.
    if (all.some((other) => other !== alias && `${alias}_`.startsWith(`${other}__`))) {
      aliases.set(name, `s${withHash(alias, name, LONGEST_ALIAS - 1)}`.replace(/_+/g, '_'));
    }
  }
  return aliases;
}

export function serverAlias(name: string): string {
  return serverAliases([name]).get(name)!;
}

export function toolPrefix(alias: string): string {
  return `mcp__${alias}__`;
}

/** From the server's own names to those that follow the prefix. */
export function localToolNames(alias: string, names: Iterable<string>): Map<string, string> {
  return safeNames(names, LONGEST_NAME - toolPrefix(alias).length);
}

export function toolsetName(server: string): string {
  return `mcp-${server}`;
}
