import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile, realpath } from 'node:fs/promises';
import { createServer } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { conflict } from '#errors';
import { ensureWritableFolder } from '#toolchain';
import type { PostgresOptions } from './postgres.ts';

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

export function defaultDataDir(): string {
  const { ROOST_DATA_DIR, XDG_DATA_HOME } = process.env;
  return ROOST_DATA_DIR || join(XDG_DATA_HOME || join(homedir(), '.local/share'), 'roost');
}

const secretsFile = (dataDir: string): string => join(dataDir, 'secrets.json');

export async function readSecrets(dataDir: string): Promise<Installation['secrets']> {
  const file = secretsFile(dataDir);
  try {
    return Secrets.parse(JSON.parse(await readFile(file, 'utf8')));
  } catch {
    throw conflict(
      'secrets_unreadable',
      `${file} is missing or damaged.`,
      'Check the folder, or restore the file from a backup.',
    );
  }
}

/** Takes a data folder for this process, making it and its secrets on first use. */
export async function openInstallation(folder: string): Promise<Installation> {
  await ensureWritableFolder(folder, 0o700, 'Start as its owner, or choose another folder with --data.');
  const dataDir = await realpath(folder);
  await claim(dataDir);

  const file = secretsFile(dataDir);
  // New secrets would not open an existing database.
  if (!existsSync(file) && !existsSync(join(dataDir, 'postgres/data'))) {
    const secrets: Installation['secrets'] = {
      version: 1,
      masterKey: randomBytes(32).toString('base64'),
      postgresAdminPassword: randomBytes(24).toString('hex'),
      postgresPassword: randomBytes(24).toString('hex'),
    };
    await writeFileAtomic(file, JSON.stringify(secrets, null, 2), { mode: 0o600 });
  }
  return { dataDir, secrets: await readSecrets(dataDir) };
}

export function postgresOf({ dataDir, secrets }: Installation): Omit<PostgresOptions, 'prefix'> {
  return {
    folder: join(dataDir, 'postgres'),
    adminPassword: secrets.postgresAdminPassword,
    password: secrets.postgresPassword,
  };
}

/** The settings that follow from a data folder, to be laid over the environment's. */
export function settingsOf({ dataDir }: Installation): Record<string, string> {
  return {
    ROOST_MASTER_KEY: '',
    ROOST_KEY_FILE: secretsFile(dataDir),
    ROOST_DATA_DIR: dataDir,
    ROOST_OBJECT_DIR: process.env.ROOST_OBJECT_DIR || join(dataDir, 'objects'),
  };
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
