import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sync as writeFileAtomic } from 'write-file-atomic';

/** Kept beside the homes, so that a restarted worker is still known as the one that has them. */
export class WorkerIdentity {
  readonly id: string;

  constructor(dataDir: string) {
    const file = join(dataDir, 'worker-id');
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    if (!existsSync(file)) writeFileAtomic(file, randomUUID());
    this.id = readFileSync(file, 'utf8').trim();
  }
}
