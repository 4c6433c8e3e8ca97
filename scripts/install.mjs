// Plain JavaScript, because it runs on the user's own Node before anything is installed.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, lstatSync, readFileSync, writeFileSync } from 'node:fs';
import './require-linux.mjs';

const stamp = 'node_modules/.roost-lock';
const wanted = createHash('sha256').update(readFileSync('package-lock.json')).digest('hex');
// A linked folder belongs to another checkout, which `npm ci` would empty.
const linked = lstatSync('node_modules', { throwIfNoEntry: false })?.isSymbolicLink();
if (!linked && (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== wanted)) {
  console.error('Installing Node packages...');
  const { status } = spawnSync('npm', ['ci', '--include=dev', '--include=optional', '--loglevel=error'], {
    stdio: 'inherit',
  });
  if (status !== 0) {
    console.error(
      'Installing failed. Check that the disk has room and that the network is up. Then start again.',
    );
    process.exit(1);
  }
  writeFileSync(stamp, wanted);
}
