import { storableJson, type Tx } from '#db';
import { type RegistryRecord, searchTextOf } from './registry-record.ts';
import { wordsOf } from './words.ts';

/** Keeps each server's latest version, and drops a stored version that was deleted. */
export async function storePage(tx: Tx, records: RegistryRecord[], seenAt: Date): Promise<void> {
  const latest = new Map(records.filter(({ isLatest }) => isLatest).map((record) => [record.name, record]));
  const rows = [...latest.values()]
    .filter(({ isDeleted }) => !isDeleted)
    .map(({ name, version, entry }) =>
      typeof entry === 'string'
        ? { name, version, skipped: entry, title_words: [], all_words: [] }
        : {
            name,
            version,
            entry: { version: 1, definition: entry },
            title_words: wordsOf(entry.title),
            all_words: wordsOf(searchTextOf(name, entry)),
          },
    );
  await tx.$executeRaw`
    INSERT INTO directory_entries (name, version, entry, skipped, title_words, all_words, seen_at)
    SELECT name, version, entry, skipped, array_to_tsvector(title_words), array_to_tsvector(all_words), ${seenAt}
    FROM jsonb_to_recordset(${JSON.stringify(storableJson(rows))}::jsonb)
      AS given(name text, version text, entry jsonb, skipped text, title_words text[], all_words text[])
    ON CONFLICT (name) DO UPDATE SET (version, entry, skipped, title_words, all_words, seen_at) =
      (excluded.version, excluded.entry, excluded.skipped, excluded.title_words, excluded.all_words, excluded.seen_at)`;
  const deleted = records
    .filter(({ isDeleted }) => isDeleted)
    .map(({ name, version, isLatest }) => (isLatest ? { name } : { name, version }));
  if (deleted.length > 0) await tx.directoryEntry.deleteMany({ where: { OR: deleted } });
}
