// Installs Roost outside the checkout, from `npm pack`'s file and from a git URL, and runs the main story on each.
// The git URL gives what is committed. `node scripts/check-package.ts file` or `git` checks only that way.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const folder = mkdtempSync(join(tmpdir(), 'roost-package-'));
// `npm run` passes on this project's own npm settings, which a user's shell does not have.
const shell = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('npm_')));

function output(program: string, ...args: string[]): string {
  return execFileSync(program, args, {
    env: shell,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  }).trim();
}

const sources: Record<string, () => string> = {
  file: () => join(folder, output('npm', 'pack', '--silent', `--pack-destination=${folder}`)),
  git: () => `git+${pathToFileURL('.').href}#${output('git', 'rev-parse', 'HEAD')}`,
};

try {
  // The sandboxes' user must be able to read what root installs.
  output('chmod', '755', folder);
  for (const [way, source] of Object.entries(sources)) {
    if (process.argv[2] && process.argv[2] !== way) continue;
    console.log(`Installing by ${way}...`);
    const prefix = join(folder, way);
    // npm passes --global on to its own build of a git URL, which then fails.
    const global = way === 'file';
    mkdirSync(prefix);
    writeFileSync(join(prefix, 'package.json'), '{}');
    output(
      'env',
      `--chdir=${prefix}`,
      'npm',
      'install',
      '--loglevel=error',
      ...(global ? ['--global', `--prefix=${prefix}`] : []),
      source(),
    );
    execFileSync('vitest', ['run', '--config=test/containers/vitest.config.ts', 'package.test'], {
      env: { ...shell, ROOST_TEST_PROGRAM: join(prefix, global ? 'bin' : 'node_modules/.bin', 'roost') },
      stdio: 'inherit',
    });
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
