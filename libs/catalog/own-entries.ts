import { Injectable } from '@nestjs/common';
import { OperatorClients } from '#app-connections';
import { MAX_OWN_ENTRIES } from '#contracts/catalog';
import { storableJson, SystemDb, TenantDb } from '#db';
import { conflict, notFound } from '#errors';
import { type Entry, storedDefinition, vendorOf } from './entry.ts';
import { readOwnEntry } from './read-own-entry.ts';

interface Row {
  id: string;
  entry: unknown;
}

/** Entries that the operator added for everyone, and that admins added for their workspace. */
@Injectable()
export class OwnEntries {
  constructor(
    private readonly db: TenantDb,
    private readonly system: SystemDb,
    private readonly clients: OperatorClients,
  ) {}

  async ofOperator(): Promise<Entry[]> {
    const rows = await this.system.installation.operatorEntry.findMany({ orderBy: { id: 'asc' } });
    return rows.map((row) => entryOf('operator', row));
  }

  async ofWorkspace(workspaceId: string): Promise<Entry[]> {
    const rows = await this.db.run(workspaceId, (tx) =>
      tx.workspaceEntry.findMany({ where: { workspaceId }, orderBy: { id: 'asc' } }),
    );
    return rows.map((row) => entryOf('workspace', row));
  }

  async saveForOperator(manifest: string): Promise<Entry> {
    const row = rowOf('operator', manifest, await this.ofOperator());
    if (!vendorOf(entryOf('operator', row))) await this.clients.remove(row.id);
    const stored = await this.system.installation.operatorEntry.upsert({
      where: { id: row.id },
      create: row,
      update: row,
    });
    return entryOf('operator', stored);
  }

  async saveForWorkspace(workspaceId: string, manifest: string): Promise<Entry> {
    const row = rowOf('workspace', manifest, await this.ofWorkspace(workspaceId));
    const stored = await this.db.run(workspaceId, (tx) =>
      tx.workspaceEntry.upsert({
        where: { workspaceId_id: { workspaceId, id: row.id } },
        create: { workspaceId, ...row },
        update: row,
      }),
    );
    return entryOf('workspace', stored);
  }

  /** Connections that were made from it stay. */
  async removeForOperator(id: string): Promise<void> {
    const { count } = await this.system.installation.operatorEntry.deleteMany({ where: { id } });
    if (count === 0) throw notFound('entry');
    await this.clients.remove(id);
  }

  async removeForWorkspace(workspaceId: string, id: string): Promise<void> {
    const { count } = await this.db.run(workspaceId, (tx) =>
      tx.workspaceEntry.deleteMany({ where: { workspaceId, id } }),
    );
    if (count === 0) throw notFound('entry');
  }
}

function entryOf(origin: Entry['origin'], row: Row): Entry {
  return { id: row.id, origin, definition: storedDefinition(row) };
}

function rowOf(origin: Entry['origin'], manifest: string, present: Entry[]): { id: string; entry: object } {
  const definition = readOwnEntry(manifest);
  const id = `${origin}:${definition.id}`;
  if (present.filter((entry) => entry.id !== id).length >= MAX_OWN_ENTRIES)
    throw conflict(
      'too_many_entries',
      `There can be at most ${MAX_OWN_ENTRIES} entries of your own.`,
      'Remove one first.',
    );
  return { id, entry: storableJson({ version: 1, definition }) };
}
