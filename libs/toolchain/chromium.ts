import { existsSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { lock } from 'proper-lockfile';
import { z } from 'zod';
import { unavailable } from '#errors';
import { ensureComponent, type Progress } from './component.ts';
import { runInstaller } from './run-installer.ts';

const AGENT_BROWSER = 'agent-browser@0.26.0';

/** Debian's and Fedora's. The scripts that start them may read files that a sandbox lacks. */
const KNOWN_PLACES = [
  '/usr/lib/chromium/chromium-headless-shell',
  '/usr/lib64/chromium-browser/headless_shell',
];

/**
 * Chromium's headless shell, or else one of `others` on the PATH. A full Chromium contacts its makers whatever
 * its flags say, so a guarded bot's owner would be asked about hosts that the bot never wanted.
 */
export function findChromium(others: string[] = []): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const on = (name: string): string[] => folders.map((folder) => join(folder, name));
  const shell = [...KNOWN_PLACES, ...on('chrome-headless-shell')].find((path) => existsSync(path));
  return shell ? realpathSync(shell) : others.flatMap(on).find((path) => existsSync(path));
}

export const BrowserSettings = z.object({
  ROOST_CHROMIUM: z
    .string()
    .refine(
      (path) => path === 'none' || (path.startsWith('/') && existsSync(path)),
      'must be the full path of a program, or none',
    )
    .optional(),
});

/** The browser for sandboxes, given ROOST_CHROMIUM. */
export function chosenChromium(setting: string | undefined): string | undefined {
  return setting === 'none' ? undefined : (setting ?? findChromium());
}

/** Every sandbox has /usr already. */
export function folderToMount(chromium: string): string | undefined {
  return chromium.startsWith('/usr/') ? undefined : dirname(chromium);
}

/** The machine's headless shell, or else Debian's package: conda-forge has none. */
export async function ensureChromium(progress: Progress): Promise<string> {
  // Nobody may find a browser that another process is still installing.
  const release = await lock(join(tmpdir(), `roost-chromium-${process.getuid?.()}`), {
    realpath: false,
    retries: { retries: 1200, minTimeout: 50, maxTimeout: 500 },
  });
  try {
    return findChromium() ?? (await installChromium(progress));
  } finally {
    await release();
  }
}

async function installChromium(progress: Progress): Promise<string> {
  progress('Installing Chromium...');
  const script =
    'apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium-headless-shell fonts-liberation';
  try {
    await (process.getuid?.() === 0
      ? runInstaller('sh', ['-c', script])
      : runInstaller('sudo', ['-n', 'sh', '-c', script]));
    return KNOWN_PLACES[0]!;
  } catch (error) {
    const fix =
      "Install Chromium's headless shell yourself. If Roost does not find it, set ROOST_CHROMIUM to its path.";
    throw unavailable('install_failed', 'Chromium could not be installed with apt.', fix, error);
  }
}

/** The program through which Hermes drives Chromium. */
export async function ensureAgentBrowser(agentPrefix: string, progress: Progress): Promise<string> {
  const program = `node_modules/agent-browser/bin/agent-browser-linux-${process.arch}`;
  const folder = await ensureComponent(
    {
      name: 'agent-browser',
      title: "the browser's driver",
      recipe: [AGENT_BROWSER, program],
      async install(target) {
        const env = { PATH: `${agentPrefix}/bin${delimiter}${process.env.PATH}` };
        await runInstaller('npm', ['install', '--ignore-scripts', '--prefix', target, AGENT_BROWSER], env);
        await runInstaller('chmod', ['755', join(target, program)]);
      },
    },
    progress,
  );
  return join(folder, program);
}
