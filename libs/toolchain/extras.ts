import { readFile, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ensureComponent, type Progress } from './component.ts';
import { ensureCondaComponent } from './conda.ts';
import { packagePath } from './paths.ts';
import { runInstaller } from './run-installer.ts';

const OPENSSH = ['openssh=10'];

/** For `sftp-server` and `scp`, which copy files inside a bot's sandbox. */
export function ensureOpenSsh(progress: Progress): Promise<string> {
  return ensureCondaComponent({ name: 'openssh', title: 'OpenSSH', recipe: OPENSSH }, progress);
}

/** A folder with Hermes's `skills` and `optional-skills`, which only its source archive has. */
export async function ensureSkillLibrary(agentPrefix: string, progress: Progress): Promise<string> {
  const requirements = await readFile(packagePath('libs/toolchain/hermes-requirements.txt'), 'utf8');
  const hermes = `hermes-agent==${/^hermes-agent\S*==(\S+)/m.exec(requirements)?.[1]}`;
  return ensureComponent(
    {
      name: 'skills',
      title: "Hermes's skills",
      recipe: [hermes],
      async install(folder) {
        const download = ['download', '--no-deps', '--no-binary', 'hermes-agent', '--dest', folder, hermes];
        await runInstaller(join(agentPrefix, 'bin/python'), ['-m', 'pip', ...download]);
        const [name = ''] = await readdir(folder);
        const wanted = ['skills', 'optional-skills', 'LICENSE'].map(
          (path) => `${name.replace(/\.tar\.gz$/, '')}/${path}`,
        );
        await runInstaller('tar', [
          '-xzf',
          join(folder, name),
          '-C',
          folder,
          '--no-same-owner',
          '--strip-components=1',
          ...wanted,
        ]);
        await rm(join(folder, name));
      },
    },
    progress,
  );
}
