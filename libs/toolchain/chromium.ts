import { existsSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { lock } from 'proper-lockfile';
import { unavailable } from '#errors';
import { ensureComponent, type Progress } from './component.ts';
import { runInstaller } from './run-installer.ts';

const AGENT_BROWSER = 'agent-browser@0.26.0';

/** The programs themselves: the scripts that start them read files that a sandbox lacks. */
const KNOWN_PLACES = [
  '/usr/lib/chromium/chromium-headless-shell',
  '/usr/lib64/chromium-browser/headless_shell',
  '/usr/lib/chromium/chromium',
  '/opt/google/chrome/chrome',
];
const NAMES = ['chrome-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'];

/** The headless shell comes first: it takes half the memory, and fetches nothing for itself. */
export function findChromium(): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = [...KNOWN_PLACES, ...onPath]
    .filter((path) => existsSync(path))
    .map((path) => realpathSync(path));
  // A snap cannot start in a sandbox.
  return found.find((path) => !path.endsWith('/snap'));
}

/** The machine's Chromium, or else Debian's package: conda-forge has none. */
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
