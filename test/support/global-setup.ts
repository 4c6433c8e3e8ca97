import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { startPostgres } from '#local-services';
import { ensureToolchain } from '#toolchain';

declare module 'vitest' {
  interface ProvidedContext {
    postgres: { url: string; adminUrl: string };
  }
}

/** One Postgres serves every test file, each with a database of its own. */
export default async function setUp(project: TestProject) {
  const { services } = await ensureToolchain(console.error);
  const folder = await mkdtemp(join(tmpdir(), 'roost-postgres-'));
  const postgres = await startPostgres({
    prefix: services,
    folder,
    adminPassword: randomBytes(16).toString('hex'),
    password: randomBytes(16).toString('hex'),
    settings: ['fsync=off', 'max_connections=300'],
  });
  project.provide('postgres', { url: postgres.url, adminUrl: postgres.adminUrl });
  return async () => {
    await postgres.stop();
    await rm(folder, { recursive: true, force: true });
  };
}
