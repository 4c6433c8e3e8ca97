import { hash } from 'node:crypto';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import {
  type Listing,
  MAX_LISTED_FILES,
  MAX_MEMORY_LENGTH,
  MAX_PREVIEW_BYTES,
  type Memory,
  type MemoryChange,
  type MemoryName,
  type Preview,
} from '#contracts/homes';
import { conflict, invalid, notFound } from '#errors';
import { HermesHost, MEMORY_FILES } from '#hermes';
import type { HeldBot } from '#leases';
import type { ConfinedFolder } from '#sandbox';
import { removeSidecars } from '../engine/databases.ts';
import { HomeEdits } from './home-edits.ts';

const MAX_MEMORY_BYTES = 4 * MAX_MEMORY_LENGTH;

/** A bot's files and memory, as its owner reads and changes them. */
@Injectable()
export class HomeFiles {
  constructor(
    private readonly host: HermesHost,
    private readonly edits: HomeEdits,
  ) {}

  async list(bot: HeldBot, path: string): Promise<Listing> {
    const entries = await this.rootOf(bot).list(path);
    const items = entries
      .sort((a, b) => Number(b.kind === 'folder') - Number(a.kind === 'folder'))
      .slice(0, MAX_LISTED_FILES)
      .map((entry) => ({ ...entry, modifiedAt: timestampOf(entry.modifiedAt) }));
    return { items, total: entries.length };
  }

  async preview(bot: HeldBot, path: string): Promise<Preview> {
    const { start, size } = await readStart(this.rootOf(bot), path, MAX_PREVIEW_BYTES);
    // As a stream, so that a character that the limit cuts in two is left out.
    const text = start.includes(0) ? null : new TextDecoder().decode(start, { stream: true });
    return { text, size, complete: size <= MAX_PREVIEW_BYTES };
  }

  async download(bot: HeldBot, path: string): Promise<Readable> {
    return (await this.rootOf(bot).open(path)).createReadStream();
  }

  /** Received in full first, so that a slow sender holds up no snapshot. */
  upload(bot: HeldBot, path: string, body: AsyncIterable<Buffer>): Promise<void> {
    return this.edits.withScratch(async (scratch) => {
      if ((await this.rootOf(bot).stat(path))?.kind === 'folder') {
        throw invalid('is_a_folder', `"${path}" is a folder.`, "Add the file's name to the path.");
      }
      await scratch.write('upload', this.edits.fitting(bot, body));
      await this.edits.apply(bot, `Uploaded ${path}`, async ({ root }) => {
        await using received = await scratch.open('upload');
        await root.write(path, received.createReadStream({ autoClose: false }));
        // A log of the database that was there before would corrupt this one.
        if (/\.(db|sqlite3?)$/.test(path)) await removeSidecars(root, path);
      });
    });
  }

  remove(bot: HeldBot, path: string): Promise<void> {
    return this.edits.apply(bot, `Deleted ${path}`, async ({ root }) => {
      if (!(await root.stat(path))) throw notFound('file');
      await root.remove(path);
    });
  }

  async memory(bot: HeldBot, name: MemoryName): Promise<Memory> {
    const { path, limit } = MEMORY_FILES[name];
    const root = this.rootOf(bot);
    const isThere = (await root.stat(path))?.kind === 'file';
    const text = isThere ? (await readStart(root, path, MAX_MEMORY_BYTES)).start.toString() : '';
    return { name, text, limit, revision: hash('sha256', text).slice(0, 16) };
  }

  remember(bot: HeldBot, { name, text, revision }: MemoryChange): Promise<Memory> {
    return this.edits.apply(bot, 'Edited the memory', async ({ root }) => {
      if (revision && revision !== (await this.memory(bot, name)).revision) {
        throw conflict(
          'memory_changed',
          'The bot changed this memory while you were editing it.',
          'Copy your text, reload, and edit again.',
        );
      }
      // Hermes finds its entries by their Unix line endings.
      await root.write(MEMORY_FILES[name].path, text.replace(/\r\n?/g, '\n').trim());
      return this.memory(bot, name);
    });
  }

  private rootOf(bot: HeldBot): ConfinedFolder {
    return this.host.home(bot.botId).root;
  }
}

async function readStart(
  root: ConfinedFolder,
  path: string,
  bytes: number,
): Promise<{ start: Buffer; size: number }> {
  await using file = await root.open(path);
  const { size } = await file.stat();
  return { size, start: await buffer(file.createReadStream({ end: bytes - 1, autoClose: false })) };
}

/** A bot can give a file any time at all. */
function timestampOf(time: Date): string {
  const year = time.getUTCFullYear();
  return (year >= 0 && year <= 9999 ? time : new Date(0)).toISOString();
}
