import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import { cacheDir } from './paths.ts';
import { ensureWritableFolder } from './writable-folder.ts';

export type Progress = (line: string) => void;

export interface Component {
  name: string;
  /** Shown while it installs. */
  title: string;
  /** Everything that decides the content. A change installs a new folder beside the old one. */
  recipe: string[];
  install(folder: string): Promise<void>;
}

/** Installs a component into the cache unless it is there, and returns its folder. */
export async function ensureComponent(component: Component, progress: Progress): Promise<string> {
  const digest = createHash('sha256').update(component.recipe.join('\n')).digest('hex').slice(0, 10);
  const folder = join(cacheDir(), `${component.name}-${digest}`);
  const marker = join(folder, '.complete');
  if (existsSync(marker)) return folder;

  await ensureWritableFolder(cacheDir(), 0o755, 'Choose another folder with ROOST_CACHE_DIR.');
  const release = await lock(folder, { realpath: false, retries: { retries: 3600, maxTimeout: 1000 } });
  try {
    if (existsSync(marker)) return folder;
    progress(`Installing ${component.title}...`);
    const started = performance.now();
    // Without the marker, whatever is here is the remains of an interrupted installation.
    await rm(folder, { recursive: true, force: true });
    await component.install(folder);
    await writeFile(marker, '');
    progress(`Installed ${component.title} in ${Math.round((performance.now() - started) / 1000)} s.`);
    return folder;
  } finally {
    await release();
  }
}
