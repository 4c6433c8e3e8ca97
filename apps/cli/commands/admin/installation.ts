import { realpath } from 'node:fs/promises';
import type * as Backups from '#backups';
import { messageOf, RoostError, unavailable } from '#errors';
import {
  defaultDataDir,
  findPostgres,
  type Installation,
  openInstallation,
  postgresOf,
  readSecrets,
  settingsOf,
  startPostgres,
} from '#local-services';
import { ensureServicePrograms, packagePath } from '#toolchain';
import { note } from '../../output.ts';

export interface DataOption {
  data?: string;
}

type Work<T> = (backups: typeof Backups, variables: NodeJS.ProcessEnv) => Promise<T>;

/**
 * Works on the installation that ROOST_DATABASE_URL names, or else on a data folder, whose Postgres is started
 * if need be. With `create`, the folder is made, and must not be in use.
 */
export async function withInstallation<T>(
  { data, create }: DataOption & { create?: boolean },
  work: Work<T>,
): Promise<T> {
  if (process.env.ROOST_DATABASE_URL && !data) return run(work, { ROOST_DATA_DIR: defaultDataDir() });

  process.umask(0o022);
  const folder = data ?? defaultDataDir();
  const secrets = create ? undefined : await readSecrets(folder);
  let installation: Installation;
  try {
    installation = await openInstallation(folder);
  } catch (error) {
    if (!secrets || (error as RoostError).code !== 'data_in_use') throw error;
    const running = { dataDir: await realpath(folder), secrets };
    return run(work, { ...settingsOf(running), ROOST_DATABASE_URL: await findPostgres(postgresOf(running)) });
  }
  const postgres = await startPostgres({
    prefix: await ensureServicePrograms(note),
    ...postgresOf(installation),
  });
  try {
    return await run(work, { ...settingsOf(installation), ROOST_DATABASE_URL: postgres.url });
  } finally {
    await postgres.stop();
  }
}

/** The server's code is loaded from its own build, to keep it out of the CLI's bundle. So its errors are of another class. */
async function run<T>(work: Work<T>, variables: NodeJS.ProcessEnv): Promise<T> {
  const backups = (await import(packagePath('dist/libs/backups/index.js'))) as typeof Backups;
  return work(backups, { ...process.env, ...variables }).catch((error: RoostError) => {
    // The store's usual message is for customers, and sends them to the person who is reading this.
    if (error.code === 'store_unavailable')
      throw unavailable(
        error.code,
        `The object store failed: ${messageOf(error.cause)}`,
        'Check that it is up, and ROOST_OBJECT_DIR or the ROOST_S3_ settings.',
      );
    throw error.name === 'RoostError' ? new RoostError(error) : error;
  });
}
