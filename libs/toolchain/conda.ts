import { join } from 'node:path';
import { ensureComponent, type Progress } from './component.ts';
import { cacheDir } from './paths.ts';
import { runInstaller } from './run-installer.ts';

const RATTLER = 'py-rattler==0.30.*';

// Rattler, the conda project's own installer, ships on PyPI as a library with no command.
const CALL_RATTLER = `
import asyncio, os, sys
from rattler import VirtualPackage, install, solve
async def main(prefix, *specs):
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)
asyncio.run(main(*sys.argv[1:]))
os._exit(0)
`;

/** Installs conda-forge packages into a folder, with nothing but Python 3 and pip on the machine. */
export async function installCondaPackages(
  folder: string,
  specs: string[],
  progress: Progress,
): Promise<void> {
  const rattler = await ensureComponent(
    {
      name: 'installer',
      title: 'the package installer',
      recipe: [RATTLER],
      install: (target) => runInstaller('python3', ['-m', 'pip', 'install', '--target', target, RATTLER]),
    },
    progress,
  );
  await runInstaller('python3', ['-c', CALL_RATTLER, folder, ...specs], {
    PYTHONPATH: rattler,
    RATTLER_CACHE_DIR: join(cacheDir(), 'downloads', 'conda'),
  });
}
