import { MAIL_PRESETS } from '#apps';
import type { ConnectionInfo } from '#connections';
import type { Tx } from '#db';
import { canonicalHost } from '#net';
import {
  type Definition,
  DIRECTORY_PREFIX,
  hostOf,
  SHIPPED_ENTRIES,
  storedDefinition,
  urlOf,
} from './entry.ts';

/** Whether an entry itself says where it leads. One that has gone does not. */
export type FixedAddresses = (entryId: string) => Promise<boolean>;

const PRESET_HOSTS = new Set(
  MAIL_PRESETS.flatMap(({ settings }) => [settings.imap.host, settings.smtp.host]),
);

/** It reads each entry once. */
export function fixedAddresses(tx: Tx): FixedAddresses {
  const known = new Map<string, boolean>();
  return async (id) => {
    if (!known.has(id)) {
      const definition = await definitionOf(tx, id);
      const url = definition && urlOf(definition);
      known.set(id, definition !== undefined && (url === undefined || hostOf(url) !== null));
    }
    return known.get(id) ?? false;
  };
}

async function definitionOf(tx: Tx, id: string): Promise<Definition | undefined> {
  const shipped = SHIPPED_ENTRIES.find((entry) => entry.id === id);
  if (shipped) return shipped.definition;
  const row = id.startsWith(DIRECTORY_PREFIX)
    ? await tx.directoryEntry.findFirst({ where: { name: id.slice(DIRECTORY_PREFIX.length), skipped: null } })
    : await tx.operatorEntry.findUnique({ where: { id } });
  return row ? storedDefinition(row) : undefined;
}

/** The hosts that a connection reaches because its owner named them, and not its entry. */
export async function chosenHosts(
  { kind, transport, address, forwards, catalogEntry }: ConnectionInfo,
  isFixed: FixedAddresses,
): Promise<string[]> {
  if (kind === 'mail')
    return address
      .split(', ')
      .map(hostIn)
      .filter((host) => !PRESET_HOSTS.has(host));
  if (transport === 'stdio') return forwards.map(hostIn);
  return catalogEntry && (await isFixed(catalogEntry)) ? [] : [hostIn(address)];
}

function hostIn(address: string): string {
  const host = URL.parse(/^https?:\/\//.test(address) ? address : `https://${address}`)?.hostname;
  return (host && canonicalHost(host)) || 'its address';
}
