import { constants } from 'node:os';
import { unavailable } from '#errors';

type Numbers = readonly [x64: number, arm64: number];

const ARCHITECTURES: Record<string, { column: 0 | 1; audit: number }> = {
  x64: { column: 0, audit: 0xc000003e },
  arm64: { column: 1, audit: 0xc00000b7 },
};

/** Calls that reach into other processes, rearrange the sandbox or open up rarely audited kernel code. */
const REFUSED: Record<string, Numbers> = {
  acct: [163, 89],
  add_key: [248, 217],
  bpf: [321, 280],
  chroot: [161, 51],
  delete_module: [176, 106],
  finit_module: [313, 273],
  fsconfig: [431, 431],
  fsmount: [432, 432],
  fsopen: [430, 430],
  fspick: [433, 433],
  init_module: [175, 105],
  kexec_file_load: [320, 294],
  kexec_load: [246, 104],
  keyctl: [250, 219],
  mount: [165, 40],
  mount_setattr: [442, 442],
  move_mount: [429, 429],
  open_by_handle_at: [304, 265],
  open_tree: [428, 428],
  perf_event_open: [298, 241],
  pidfd_getfd: [438, 438],
  pivot_root: [155, 41],
  process_vm_readv: [310, 270],
  process_vm_writev: [311, 271],
  ptrace: [101, 117],
  quotactl: [179, 60],
  reboot: [169, 142],
  request_key: [249, 218],
  setns: [308, 268],
  swapoff: [168, 225],
  swapon: [167, 224],
  syslog: [103, 116],
  umount2: [166, 39],
  userfaultfd: [323, 282],
};

/** A filter cannot read these calls' arguments. Told that they do not exist, programs use older ones. */
const ABSENT: Record<string, Numbers> = {
  clone3: [435, 435],
  io_uring_setup: [425, 425],
  io_uring_enter: [426, 426],
  io_uring_register: [427, 427],
};

const CLONE: Numbers = [56, 220];
const UNSHARE: Numbers = [272, 97];
const SOCKET: Numbers = [41, 198];
const CLONE_NEWUSER = 0x1000_0000;
const FIRST_X32_CALL = 0x4000_0000;
/** Unix, IPv4, IPv6 and netlink. Some others, such as vsock, ignore network namespaces. */
const SOCKET_FAMILIES = [1, 2, 10, 16];

type Instruction = [code: number, skipIfTrue: number, skipIfFalse: number, operand: number];

const FIELD = { call: 0, architecture: 4, firstArgument: 16 };
const TEST = { equals: 0x15, atLeast: 0x35, hasBits: 0x45 };
const ALLOW: Instruction = [0x06, 0, 0, 0x7fff_0000];
const load = (field: number): Instruction => [0x20, 0, 0, field];
const fail = (errno: number): Instruction => [0x06, 0, 0, 0x0005_0000 | errno];
const when = (test: number, operand: number, ...body: Instruction[]): Instruction[] => [
  [test, 0, body.length, operand],
  ...body,
];

/** The sandbox's system call filter, as the classic BPF program that the kernel loads. */
export function seccompFilter(arch: string = process.arch): Buffer {
  const architecture = ARCHITECTURES[arch];
  if (!architecture) {
    throw unavailable(
      'sandbox_unsupported',
      `Sandboxes are not available on ${arch} processors.`,
      'Run Roost on x64 or arm64 Linux.',
    );
  }
  const { EPERM, ENOSYS, EAFNOSUPPORT } = constants.errno;
  const onCall = (call: Numbers, ...body: Instruction[]): Instruction[] =>
    when(TEST.equals, call[architecture.column], ...body);
  const noUserNamespace = [
    load(FIELD.firstArgument),
    ...when(TEST.hasBits, CLONE_NEWUSER, fail(EPERM)),
    ALLOW,
  ];
  const usualFamilies = [
    load(FIELD.firstArgument),
    ...SOCKET_FAMILIES.flatMap((family) => when(TEST.equals, family, ALLOW)),
    fail(EAFNOSUPPORT),
  ];
  const rules = [
    load(FIELD.call),
    ...when(TEST.atLeast, FIRST_X32_CALL, fail(ENOSYS)),
    ...Object.values(REFUSED).flatMap((call) => onCall(call, fail(EPERM))),
    ...Object.values(ABSENT).flatMap((call) => onCall(call, fail(ENOSYS))),
    ...onCall(CLONE, ...noUserNamespace),
    ...onCall(UNSHARE, ...noUserNamespace),
    ...onCall(SOCKET, ...usualFamilies),
    ALLOW,
  ];
  return assemble([
    load(FIELD.architecture),
    ...when(TEST.equals, architecture.audit, ...rules),
    fail(ENOSYS),
  ]);
}

function assemble(program: Instruction[]): Buffer {
  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [code, skipIfTrue, skipIfFalse, operand]] of program.entries()) {
    bytes.writeUInt16LE(code, index * 8);
    bytes.writeUInt8(skipIfTrue, index * 8 + 2);
    bytes.writeUInt8(skipIfFalse, index * 8 + 3);
    bytes.writeUInt32LE(operand, index * 8 + 4);
  }
  return bytes;
}
