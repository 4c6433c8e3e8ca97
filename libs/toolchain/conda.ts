import { join } from 'node:path';
import { unavailable } from '#errors';
import { type Component, ensureComponent, type Progress } from './component.ts';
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

/** Installs conda-forge packages into a folder, with nothing but Python 3 on the machine. */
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
      install: async (target) =>
        runInstaller(await findPip(target), ['-m', 'pip', 'install', '--target', target, RATTLER]),
    },
    progress,
  );
  await runInstaller('python3', ['-c', CALL_RATTLER, folder, ...specs], {
    PYTHONPATH: rattler,
    RATTLER_CACHE_DIR: join(cacheDir(), 'downloads', 'conda'),
  });
}

/** A Python that has pip: the machine's own, or else that of a new virtual environment in `folder`. */
async function findPip(folder: string): Promise<string> {
  const environment = join(folder, '.venv');
  try {
    return await runInstaller('python3', ['-m', 'pip', '--version']).then(
      () => 'python3',
      () => runInstaller('python3', ['-m', 'venv', environment]).then(() => join(environment, 'bin/python')),
    );
  } catch (error) {
    throw unavailable(
      'python_missing',
      'Roost installs its programs with Python 3, and found no `python3` that has pip or venv.',
      'Install it, then start again. On Debian or Ubuntu: `sudo apt install python3-venv`. On Fedora: `sudo dnf install python3`.',
      error,
    );
  }
}

/** A component that is nothing but conda packages. */
export function ensureCondaComponent(
  { name, title, recipe }: Omit<Component, 'install'>,
  progress: Progress,
): Promise<string> {
  const install = (folder: string): Promise<void> => installCondaPackages(folder, recipe, progress);
  return ensureComponent({ name, title, recipe, install }, progress);
}
