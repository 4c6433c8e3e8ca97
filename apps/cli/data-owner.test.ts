import { execFileSync } from 'node:child_process';
import { chownSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

function ownerOfWhatRootWrites(prepare: (folder: string) => void) {
  const folder = mkdtempSync(join(tmpdir(), 'data-owner-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  chownSync(folder, 54_321, 54_322);
  prepare(folder);
  const script = `
    import { writeFileSync } from 'node:fs';
    import { actAsOwnerOf } from '${new URL('data-owner.ts', import.meta.url).href}';
    actAsOwnerOf(process.argv[1]);
    writeFileSync(process.argv[1] + '/written', '');`;
  execFileSync(process.execPath, ['--input-type=module', '-e', script, folder]);
  return statSync(join(folder, 'written'));
}

test.runIf(process.getuid?.() === 0)("maintenance as root leaves files that the service's user owns", () => {
  expect(ownerOfWhatRootWrites(() => {})).toMatchObject({ uid: 54_321, gid: 54_322 });
  const startedByRoot = (folder: string) => writeFileSync(join(folder, 'secrets.json'), '{}');
  expect(ownerOfWhatRootWrites(startedByRoot)).toMatchObject({ uid: 0 });
});
