import { findPackageJSON } from 'node:module';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { serviceUser } from './service-user.ts';

/** A file that ships with Roost, by its path in the repository. */
export function packagePath(...segments: string[]): string {
  return join(dirname(findPackageJSON(import.meta.url) ?? '.'), ...segments);
}

/** Installed programs, shared by every data folder. Root's home is closed to the service user. */
export function cacheDir(): string {
  if (process.env.ROOST_CACHE_DIR) return process.env.ROOST_CACHE_DIR;
  if (serviceUser()) return '/var/cache/roost';
  return join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'roost');
}
