import { mkdirSync } from 'node:fs';
import { readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import pLimit, { type LimitFunction } from 'p-limit';
import { z } from 'zod';
import { HermesHost } from '#hermes';
import { Settings } from '#platform';

const Label = z.object({ version: z.literal(1), copyId: z.uuid(), generation: z.number().int() });
type Label = Omit<z.infer<typeof Label>, 'version'>;

/** The homes on this worker's disk. A whole one has a label, which lies where no bot can reach it. */
@Injectable()
export class LocalCopies {
  private readonly folder: string;
  private readonly turns = new Map<string, { limit: LimitFunction; users: number }>();

  constructor(
    private readonly host: HermesHost,
    settings: Settings,
  ) {
    this.folder = join(settings.dataDir, 'home-labels');
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
  }

  /** Saving, restoring, editing and collecting take turns for each bot, also from one lease to the next. */
  async inTurn<T>(botId: string, work: () => Promise<T>): Promise<T> {
    const turns = this.turns.get(botId) ?? { limit: pLimit(1), users: 0 };
    this.turns.set(botId, turns);
    turns.users += 1;
    try {
      return await turns.limit(work);
    } finally {
      if (--turns.users === 0) this.turns.delete(botId);
    }
  }

  async botIds(): Promise<string[]> {
    return (await readdir(this.folder)).filter((name) => z.uuid().safeParse(name).success);
  }

  async labelOf(botId: string): Promise<Label | undefined> {
    if (!this.host.hasHome(botId)) return undefined;
    const text = await readFile(join(this.folder, botId), 'utf8').catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw error;
    });
    return text ? Label.safeParse(JSON.parse(text)).data : undefined;
  }

  async label(botId: string, { copyId, generation }: Label): Promise<void> {
    const path = join(this.folder, botId);
    await writeFile(`${path}.new`, JSON.stringify({ version: 1, copyId, generation }));
    await rename(`${path}.new`, path);
  }

  /** An empty label stays, so that a sweep still finds what is left of the copy. */
  unlabel(botId: string): Promise<void> {
    return writeFile(join(this.folder, botId), '');
  }

  async discard(botId: string): Promise<void> {
    await this.unlabel(botId);
    await this.host.removeHome(botId);
    await rm(join(this.folder, botId), { force: true });
  }
}
