import { unavailable } from '#errors';
import { FolderStore } from './folder-store.ts';
import type { ObjectStore } from './object-store.ts';
import type { StoreLocation } from './settings.ts';

/** Every failure is a `store_unavailable` error, with the store's own as its cause. */
export async function openStore(location: StoreLocation): Promise<ObjectStore> {
  const store: ObjectStore =
    'folder' in location
      ? new FolderStore(location.folder)
      : new (await import('./s3-store.ts')).S3Store(location);
  return {
    put: (key, content) => store.put(key, content).catch(explain),
    get: (key, range) => store.get(key, range).catch(explain),
    list: (folder) => store.list(folder).catch(explain),
    remove: (keys) => store.remove(keys).catch(explain),
  };
}

function explain(cause: unknown): never {
  throw unavailable(
    'store_unavailable',
    "The store that keeps bots' files cannot be reached, or lacks one of them.",
    'Try again. If it keeps failing, ask the operator to check the object store.',
    cause,
  );
}
