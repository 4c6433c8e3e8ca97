// Boots Debian's kernel with cgroup version 2 in an emulator without a network, and runs guest.ts there.
import { execFileSync, spawn } from 'node:child_process';
import { cpSync, globSync, mkdirSync, mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'rolldown';
import { ensureAgentPrograms, ensureComponent, packagePath } from '#toolchain';

/** Some kernels have one built in, or do without it. */
const MODULES =
  'virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci virtio_blk netfs fscache 9pnet 9pnet_virtio 9p';
const UNPACK = `apt-get download busybox-static $(apt-cache depends linux-image-amd64 | awk '/Depends/ { print $2 }')
dpkg-deb --extract busybox-static*.deb .
dpkg-deb --fsys-tarfile linux-image*.deb | tar -x --wildcards '*/vmlinuz*' '*/virtio*.ko*' '*/9p*.ko*' '*/fs/*fs*.ko*'
rm ./*.deb`;

const shell = (script: string, cwd: string) => execFileSync('sh', ['-ec', script], { cwd, stdio: 'inherit' });

shell("command -v qemu-system-x86_64 || { echo 'Install qemu-system-x86 first.'; exit 1; }", '.');
const agent = await ensureAgentPrograms(console.error);
const debian = await ensureComponent(
  {
    name: 'guest',
    title: "Debian's kernel and BusyBox",
    recipe: [UNPACK],
    async install(folder) {
      mkdirSync(folder);
      shell(UNPACK, folder);
    },
  },
  console.error,
);
const find = (pattern: string) => globSync(join(debian, '**', pattern))[0];

const folder = mkdtempSync(join(tmpdir(), 'roost-guest-'));
process.once('exit', () => rmSync(folder, { recursive: true }));
const root = join(folder, 'root');
cpSync(find('bin/busybox'), join(root, 'busybox'));
cpSync(join(import.meta.dirname, 'init.sh'), join(root, 'init'));
cpSync(packagePath('libs/hermes/glue'), join(root, 'check/glue'), { recursive: true });
for (const [index, name] of MODULES.split(' ').entries()) {
  const file = find(`${name}.ko*`);
  if (file) cpSync(file, join(root, 'modules', `${10 + index}.ko`));
}
// One file, because an emulated Node takes long over many.
await build({
  input: join(import.meta.dirname, 'guest.ts'),
  platform: 'node',
  resolve: { conditionNames: ['roost-source', 'node', 'import'] },
  treeshake: { moduleSideEffects: false },
  output: { file: join(root, 'check/guest.mjs'), codeSplitting: false },
});
shell('chmod -R a+rX . && find . | ./busybox cpio -o -H newc >../initramfs', root);
writeFileSync(join(folder, 'swap'), '');
truncateSync(join(folder, 'swap'), 512 * 2 ** 20);

const share = (path: string, tag: string) => [
  '-virtfs',
  `local,path=${path},mount_tag=${tag},security_model=none,readonly=on,multidevs=remap`,
];
const guest = spawn(
  'qemu-system-x86_64',
  [
    '-accel tcg -cpu Nehalem -m 1024 -nodefaults -nic none -display none -serial stdio -no-reboot'.split(' '),
    ['-kernel', find('boot/vmlinuz*'), '-initrd', join(folder, 'initramfs')],
    [
      '-append',
      `console=ttyS0 loglevel=1 panic=-1 mitigations=off cryptomgr.notests no_timer_check agent=${agent}`,
    ],
    ['-drive', `file=${join(folder, 'swap')},if=virtio,format=raw`],
    share('/usr', 'usr'),
    share(agent, 'agent'),
  ].flat(),
  { stdio: ['ignore', 'pipe', 'inherit'], timeout: 20 * 60_000 },
);
let output = '';
for await (const chunk of guest.stdout) {
  output += chunk;
  process.stdout.write(chunk);
}
process.exitCode = output.includes('Every check passed.') ? 0 : 1;
