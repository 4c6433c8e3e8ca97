import { statSync } from 'node:fs';
import { chmod, chown, type FileHandle, lchown, mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { type ServiceUser, serviceUser } from '#toolchain';
import { ownPrefix } from './host-policy.ts';
import type { Mount } from './options.ts';

/** Makes a file, folder or socket the sandbox user's own. Only root has anything to change. */
export async function giveToSandboxUser(file: string | FileHandle): Promise<void> {
  const user = serviceUser();
  if (!user) return;
  await (typeof file === 'string' ? lchown(file, user.uid, user.gid) : file.chown(user.uid, user.gid));
}

/** A new private folder for a sandbox's sockets, whose paths must be short. The caller removes it. */
export async function createSocketFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), ownPrefix()));
  const user = serviceUser();
  if (user) await Promise.all([chown(folder, 0, user.gid), chmod(folder, 0o710)]);
  return folder;
}

export interface Descent {
  /** Goes before bubblewrap on the command line. */
  wrapper: string[];
  /** For `spawn`, unless the wrapper changes user itself. */
  user?: ServiceUser;
  mounts: Mount[];
}

const STAGE = '/dev/shm';
const STAGE_SCRIPT = `mount -n -t tmpfs -o mode=755 stage ${STAGE}
index=0
while [ "$1" != -- ]; do
  if [ -d "$1" ]; then mkdir ${STAGE}/$index; else : >${STAGE}/$index; fi
  mount -n --rbind "$1" ${STAGE}/$index
  index=$((index + 1))
  shift
done
shift
exec "$@"`;

/**
 * How to get from this process's user to the sandbox's. Root first mounts whatever lies below a closed
 * folder, such as /root, at an open place in a mount namespace that only this sandbox has.
 */
export async function planDescent(requested: Mount[]): Promise<Descent> {
  const user = serviceUser();
  if (!user) return { wrapper: [], mounts: requested };
  const staged: string[] = [];
  const sources = await Promise.all(requested.map(({ source }) => realpath(source)));
  const mounts = requested.map((mount, index) => {
    const source = sources[index] ?? mount.source;
    if (canEnter(dirname(source), user)) return { ...mount, source };
    const above = staged.find((path) => source.startsWith(`${path}/`)) ?? source;
    if (!staged.includes(above)) staged.push(above);
    return { ...mount, source: `${STAGE}/${staged.indexOf(above)}${source.slice(above.length)}` };
  });
  if (staged.length === 0) return { wrapper: [], user, mounts };
  const stage = ['unshare', '--mount', 'sh', '-ec', STAGE_SCRIPT, 'stage', ...staged, '--'];
  const drop = ['setpriv', `--reuid=${user.uid}`, `--regid=${user.gid}`, '--clear-groups'];
  return { wrapper: [...stage, ...drop], mounts };
}

function canEnter(folder: string, user: ServiceUser): boolean {
  const { mode, uid, gid } = statSync(folder);
  const searchBit = uid === user.uid ? 0o100 : gid === user.gid ? 0o010 : 0o001;
  return (mode & searchBit) !== 0 && (folder === '/' || canEnter(dirname(folder), user));
}
