import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '#errors';
import { ensureAgentBrowser } from './chromium.ts';
import { ensureComponent, type Progress } from './component.ts';
import { ensureCondaComponent, installCondaPackages } from './conda.ts';
import { ensureOpenSsh, ensureSkillLibrary } from './extras.ts';
import { cacheDir, packagePath } from './paths.ts';
import { runInstaller } from './run-installer.ts';

/** Installation prefixes; each has its programs in `bin`. */
export interface Toolchain {
  /** Postgres and Valkey. */
  services: string;
  /** Python with Hermes, bubblewrap, and the commands that a bot finds in its sandbox. */
  agent: string;
}

const SERVICE_PACKAGES = ['postgresql=18', 'valkey-server=9'];
const AGENT_PACKAGES = [
  'python=3.13',
  'pip',
  'uv=0.12',
  'bubblewrap=0.11',
  'socat=1.8',
  'ripgrep=15',
  'git=2',
  'sqlite=3.53',
  'nodejs=24',
];

export function ensureServicePrograms(progress: Progress): Promise<string> {
  return ensureCondaComponent(
    { name: 'services', title: 'Postgres and Valkey', recipe: SERVICE_PACKAGES },
    progress,
  );
}

export async function ensureAgentPrograms(progress: Progress): Promise<string> {
  const requirements = packagePath('libs/toolchain/hermes-requirements.txt');
  return ensureComponent(
    {
      name: 'agent',
      title: 'Hermes Agent and the sandbox programs',
      recipe: [...AGENT_PACKAGES, await readFile(requirements, 'utf8')],
      async install(folder) {
        await installCondaPackages(folder, AGENT_PACKAGES, progress);
        await runInstaller(
          join(folder, 'bin/uv'),
          [
            'pip',
            'install',
            '--python',
            join(folder, 'bin/python'),
            '--compile-bytecode',
            '-r',
            requirements,
          ],
          { UV_CACHE_DIR: join(cacheDir(), 'downloads', 'uv'), UV_LINK_MODE: 'copy' },
        );
      },
    },
    progress,
  );
}

export async function ensureToolchain(progress: Progress): Promise<Toolchain> {
  const services = await ensureServicePrograms(progress);
  const agent = await ensureAgentPrograms(progress);
  // Bots run without these, and each is tried again when it is first needed.
  const extras = await Promise.allSettled([
    ensureSkillLibrary(agent, progress),
    ensureAgentBrowser(agent, progress),
    ensureOpenSsh(progress),
  ]);
  for (const extra of extras) if (extra.status === 'rejected') progress(messageOf(extra.reason));
  return { services, agent };
}
