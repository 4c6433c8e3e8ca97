import { z } from 'zod';
import { conflict } from '#errors';
import { damaged, type Entry } from './archive.ts';

const NAME = 'manifest.json';
export const BACKUP_VERSION = 1;

const Manifest = z.object({
  version: z.literal(BACKUP_VERSION),
  createdAt: z.iso.datetime(),
  migrations: z.array(z.string()),
  masterKeys: z.array(z.string()),
  /** In the order of their entries. */
  tables: z.array(z.object({ name: z.string(), columns: z.array(z.string()), rows: z.number() })),
  sequences: z.array(z.object({ name: z.string(), value: z.string() })),
  botIds: z.array(z.uuid()),
});
export type Manifest = z.infer<typeof Manifest>;
export type Table = Manifest['tables'][number];

export function manifestEntry(manifest: Manifest): Entry {
  return { name: NAME, content: Buffer.from(JSON.stringify(manifest)) };
}

export function newerBackup(sign: string): Error {
  return conflict(
    'backup_newer',
    `A newer Roost made this backup (it has ${sign}).`,
    'Upgrade Roost, then restore it.',
  );
}

export function readManifest(entry: Entry | undefined): Manifest {
  if (entry?.name !== NAME) throw damaged('it has no manifest.');
  const json = JSON.parse(entry.content.toString()) as { version?: number };
  if (Number(json.version) > BACKUP_VERSION) throw newerBackup(`format ${json.version}`);
  const { data } = Manifest.safeParse(json);
  if (!data) throw damaged('its manifest is not valid.');
  return data;
}
