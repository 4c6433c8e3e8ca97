import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { lock } from 'proper-lockfile';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const INSTALL =
  'apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium';
const run = promisify(execFile);

function findOnPath() {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) =>
    existsSync(path),
  );
}

/** The browser that ROOST_TEST_CHROMIUM names, or one on the PATH, or else Debian's: conda-forge has none. */
export async function ensureChromium(): Promise<string> {
  if (process.env.ROOST_TEST_CHROMIUM) return process.env.ROOST_TEST_CHROMIUM;
  // Test files start side by side, and none may find a browser that another is still installing.
  const release = await lock(join(tmpdir(), `roost-chromium-${process.getuid?.()}`), {
    realpath: false,
    retries: { retries: 1200, minTimeout: 50, maxTimeout: 500 },
  });
  try {
    return findOnPath() ?? (await install());
  } finally {
    await release();
  }
}

async function install() {
  console.error('Installing Chromium for the browser tests...');
  try {
    await (process.getuid?.() === 0 ? run('sh', ['-c', INSTALL]) : run('sudo', ['-n', 'sh', '-c', INSTALL]));
    return '/usr/bin/chromium';
  } catch (cause) {
    const fix = 'Install it, or set ROOST_TEST_CHROMIUM to its path.';
    throw new Error(`The browser tests need Chromium, and apt could not install it. ${fix}`, { cause });
  }
}
