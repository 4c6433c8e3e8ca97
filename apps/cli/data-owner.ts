import { existsSync, statSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';

/**
 * Root becomes the user whose data folder it is about to work on, so that what it writes stays usable by the
 * service. A folder that is in use belongs to whoever wrote its first file.
 */
export function actAsOwnerOf(folder: string | undefined): void {
  if (!folder || process.getuid?.() !== 0) return;
  const first = ['secrets.json', 'worker-id', '.']
    .map((name) => join(folder, name))
    .find((path) => existsSync(path));
  const owner = first && statSync(first);
  if (!owner || owner.uid === 0) return;
  process.setgroups?.([]);
  process.setgid?.(owner.gid);
  process.setuid?.(owner.uid);
  try {
    process.env.HOME = userInfo().homedir;
  } catch {
    // A container's user often has no entry in /etc/passwd.
    process.env.HOME = folder;
  }
}
