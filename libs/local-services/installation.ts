import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readFile, realpath } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { conflict } from '#errors';

const Secrets = z.object({
  version: z.literal(1),
  masterKey: z.string(),
  postgresAdminPassword: z.string(),
  postgresPassword: z.string(),
});

export interface Installation {
  dataDir: string;
  secrets: z.infer<typeof Secrets>;
}

/** Takes a data folder for this process, making it and its secrets on first use. */
export async function openInstallation(folder: string): Promise<Installation> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const dataDir = await realpath(folder);
  await claim(dataDir);

  const file = join(dataDir, 'secrets.json');
  if (!existsSync(file)) {
    if (existsSync(join(dataDir, 'postgres/data'))) {
      throw conflict(
        'secrets_missing',
        `${file} is missing, and the database needs it.`,
        'Restore it from a backup.',
      );
    }
    const secrets: Installation['secrets'] = {
      version: 1,
      masterKey: randomBytes(32).toString('base64'),
      postgresAdminPassword: randomBytes(24).toString('hex'),
      postgresPassword: randomBytes(24).toString('hex'),
    };
    await writeFileAtomic(file, JSON.stringify(secrets, null, 2), { mode: 0o600 });
  }
  return { dataDir, secrets: Secrets.parse(JSON.parse(await readFile(file, 'utf8'))) };
}

/** An abstract socket is a lock that the kernel frees when its holder dies, so none is ever stale. */
async function claim(dataDir: string): Promise<void> {
  const name = `\0roost-${createHash('sha256').update(dataDir).digest('hex')}`;
  const lock = createServer((socket) => socket.destroy())
    .listen(name)
    .unref();
  await once(lock, 'listening').catch(() => {
    throw conflict(
      'data_in_use',
      `Another Roost is using ${dataDir}.`,
      'Stop it, or choose another folder with --data.',
    );
  });
}
