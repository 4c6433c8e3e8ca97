import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Id } from '#contracts/common';
import { SystemDb } from '#db';
import { Extends, Settings } from '#platform';
import { type Sweep, sweeps } from '#queue';
import { ConfinedFolder, giveToSandboxUser } from '#sandbox';

/** Each stdio server's lasting private folder on this worker. The sweep removes those whose connection has gone. */
@Extends(sweeps)
export class ServerFolders implements Sweep {
  readonly everyMs = 600_000;
  private readonly root: string;

  constructor(
    private readonly db: SystemDb,
    settings: Settings,
  ) {
    this.root = join(settings.dataDir, 'servers');
  }

  async ensure(connectionId: string): Promise<string> {
    const path = join(this.root, connectionId);
    await mkdir(this.root, { recursive: true });
    if (await mkdir(path, { recursive: true, mode: 0o700 })) await giveToSandboxUser(path);
    return path;
  }

  /** What a server wrote is untrusted, so no link in it is followed. */
  async remove(connectionId: string): Promise<void> {
    if ((await this.present()).includes(connectionId))
      await new ConfinedFolder(this.root).remove(connectionId);
  }

  async sweep(): Promise<void> {
    const ids = await this.present();
    if (ids.length === 0) return;
    const gone = await this.db.across(
      'server folders',
      (tx) => tx.$queryRaw<{ id: string }[]>`
      SELECT id FROM unnest(${ids}::uuid[]) AS id EXCEPT SELECT id FROM connections`,
    );
    for (const { id } of gone) await this.remove(id);
  }

  private async present(): Promise<string[]> {
    await mkdir(this.root, { recursive: true });
    return (await readdir(this.root)).filter((name) => Id.safeParse(name).success);
  }
}
