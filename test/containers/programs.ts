import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { ensureComponent, installCondaPackages, runInstaller } from '#toolchain';

const DEBIAN_TOOLS = ['buildah', 'debootstrap', 'iproute2', 'iptables', 'runc'];
/** Debian's packages. */
const ENGINE = ['docker.io', 'containerd'];

/** Runs a command with its output shown, and throws if it fails. */
export async function run(program: string, args: string[], env: Record<string, string> = {}): Promise<void> {
  const child = spawn(program, args, { stdio: 'inherit', env: { ...process.env, ...env } });
  const [code] = await once(child, 'exit');
  if (code !== 0) throw new Error(`\`${program} ${args.join(' ')}\` failed.`);
}

export function succeeds(program: string, args: string[]): boolean {
  try {
    execFileSync(program, args, { stdio: 'ignore' });
    return true;
  } catch {
    return false;
  }
}

export function ensureFromConda(name: string, packages: string[]): Promise<string> {
  const install = (folder: string): Promise<void> => installCondaPackages(folder, packages, console.error);
  return ensureComponent({ name, title: packages.join(', '), recipe: packages, install }, console.error);
}

/** Debian's Docker, only unpacked: installing it would start a daemon for the whole machine. */
export async function ensureEngine(): Promise<string> {
  if (!succeeds('dpkg-query', ['--status', ...DEBIAN_TOOLS])) {
    console.error(`Installing ${DEBIAN_TOOLS.join(', ')}...`);
    await apt(`apt-get install -y -qq --no-install-recommends ${DEBIAN_TOOLS.join(' ')}`);
  }
  async function install(folder: string): Promise<void> {
    await mkdir(folder);
    const unpack = 'for file in *.deb; do dpkg-deb --extract "$file" . && rm "$file"; done';
    await apt(`cd "${folder}" && apt-get download ${ENGINE.join(' ')} && ${unpack}`);
  }
  return ensureComponent({ name: 'engine', title: 'Docker', recipe: ENGINE, install }, console.error);
}

// The update fails if any one source is unreachable, which matters only if the packages are then missing.
const apt = (script: string): Promise<void> =>
  runInstaller('sh', ['-c', `apt-get update -qq; ${script}`], { DEBIAN_FRONTEND: 'noninteractive' });

export const ensureKubernetes = (): Promise<string> =>
  ensureFromConda('kubernetes', ['kubernetes-server', 'kubernetes-client', 'kubernetes-helm', 'etcd']);
