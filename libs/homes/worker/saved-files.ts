import { Injectable } from '@nestjs/common';
import type { ArchiveFile } from '#archives';
import type { HeldBot } from '#leases';
import { readManifest } from '../engine/manifest.ts';
import { Vault } from '../engine/vault.ts';
import { HomeLimits } from '../home-limits.ts';
import { Engine } from './engine.ts';
import { OpenHomes } from './open-homes.ts';
import { Snapshots } from './snapshots.ts';

@Injectable()
export class SavedFiles {
  constructor(
    private readonly homes: OpenHomes,
    private readonly snapshots: Snapshots,
    private readonly engine: Engine,
    private readonly limits: HomeLimits,
  ) {}

  /** A home's regular files as they are now, from a fresh snapshot, so that its databases are whole. */
  async of(bot: HeldBot): Promise<ArchiveFile[]> {
    const home = this.homes.of(bot);
    await this.snapshots.save(home);
    this.limits.requireSaved(home.usage);
    const vault = new Vault(await this.engine.store(), bot.botId, home.key);
    const { entries } = await readManifest(vault, home.snapshot);
    vault.readWholePacks();
    return [...entries.values()]
      .filter(({ kind }) => kind === 'file')
      .map(({ path, mode, modifiedMs = 0, chunks }) => ({
        path,
        mode,
        modifiedAt: new Date(modifiedMs),
        content: () => vault.readAll(chunks),
      }));
  }
}
