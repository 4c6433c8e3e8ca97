import { existsSync, lstatSync, readlinkSync } from 'node:fs';
import { invalid } from '#errors';
import { type Bridge, type Mount, SANDBOX_HOME, type SandboxOptions, systemPath } from './options.ts';
import { seccompFilter } from './seccomp.ts';

export const INFO_FD = 3;
export const FIRST_INPUT_FD = 4;

const SCRATCH_BYTES = 1024 ** 3;
const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib64', '/etc/alternatives', '/etc/fonts'];
const CA_BUNDLE = '/etc/ssl/certs/ca-certificates.crt';
/** The host's own comes first, because it has a company's CAs too. */
const HOST_CA_BUNDLES = [CA_BUNDLE, '/etc/pki/tls/certs/ca-bundle.crt'];
const ETC_FILES = {
  '/etc/passwd': `bot:x:1000:1000:Bot:${SANDBOX_HOME}:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n`,
  '/etc/group': 'bot:x:1000:\nnogroup:x:65534:\n',
  '/etc/hosts': '127.0.0.1 localhost sandbox\n::1 localhost\n',
  '/etc/nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files\n',
};

export interface BwrapPlan {
  args: string[];
  /** What bubblewrap reads from FIRST_INPUT_FD onwards. The last holds its arguments. */
  inputs: (string | Buffer)[];
}

const bridgeTarget = (bridge: Bridge): string => `/run/bridges/${bridge.port}.sock`;

export function mountsOf(options: SandboxOptions): Mount[] {
  const sockets = (options.bridges ?? []).map((bridge) => ({
    source: bridge.socketPath,
    target: bridgeTarget(bridge),
  }));
  return [...(options.mounts ?? []), ...sockets];
}

/** A supervisor sees the same files as a sandbox, but keeps the host's pids and may enter namespaces. */
export function planBwrap(
  options: SandboxOptions,
  mounts: Mount[],
  role: 'sandbox' | 'supervisor',
  prefix: string[] = [],
): BwrapPlan {
  const inputs: BwrapPlan['inputs'] = [];
  const input = (content: string | Buffer): string => String(FIRST_INPUT_FD + inputs.push(content) - 1);
  const scratch = (path: string): string[] => ['--size', String(SCRATCH_BYTES), '--tmpfs', path];
  const { agentPrefix } = options;
  const placeFile = ([path, content]: [string, string | Buffer]): string[] => {
    // Files on the root need no mount of their own, because the root is made read-only.
    const onRoot = /^\/(etc|opt|run)\//.test(path) && !mounts.some(({ target }) => path.startsWith(target));
    return ['--perms', '0444', onRoot ? '--file' : '--ro-bind-data', input(content), path];
  };

  const settings = [
    ['--unshare-user', '--unshare-net', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup'],
    role === 'sandbox' ? ['--unshare-pid', '--seccomp', input(seccompFilter())] : [],
    ['--uid', '1000', '--gid', '1000', '--hostname', 'sandbox', '--cap-drop', 'ALL'],
    ['--die-with-parent', '--new-session', '--info-fd', String(INFO_FD)],
    ['--proc', '/proc', '--dev', '/dev'],
    ...['/dev/shm', '/tmp', SANDBOX_HOME].map(scratch),
    ...SYSTEM_FOLDERS.filter((path) => existsSync(path)).map((path) =>
      lstatSync(path).isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : ['--ro-bind', path, path],
    ),
    ['--ro-bind', agentPrefix, agentPrefix],
    [
      '--ro-bind',
      HOST_CA_BUNDLES.find((path) => existsSync(path)) ?? `${agentPrefix}/ssl/cacert.pem`,
      CA_BUNDLE,
    ],
    ...mounts.map(({ source, target, writable }) => [writable ? '--bind' : '--ro-bind', source, target]),
    ...Object.entries({ ...ETC_FILES, ...options.files }).map(placeFile),
    ['--remount-ro', '/dev', '--remount-ro', '/', '--chdir', options.cwd ?? SANDBOX_HOME, '--clearenv'],
    ...Object.entries(environment(options)).map(([name, value]) => ['--setenv', name, value]),
  ].flat();
  const command = [...prefix, ...withBridges(options)];
  if ([...settings, ...command].some((word) => word.includes('\0'))) {
    throw invalid(
      'sandbox_invalid_text',
      'A command, path or variable contains a NUL character.',
      'Remove that character and try again.',
    );
  }
  // Through a descriptor, so that variables holding secrets stay out of the host's process list.
  return { args: ['--args', input(`${settings.join('\0')}\0`), '--', ...command], inputs };
}

function environment({ agentPrefix, env }: SandboxOptions): Record<string, string> {
  return {
    PATH: systemPath(agentPrefix),
    HOME: SANDBOX_HOME,
    USER: 'bot',
    LANG: 'C.UTF-8',
    SSL_CERT_FILE: CA_BUNDLE,
    GIT_SSL_CAINFO: CA_BUNDLE,
    NODE_EXTRA_CA_CERTS: CA_BUNDLE,
    ...env,
  };
}

/** Starts one socat for each bridge, and the command once they all listen. */
function withBridges({ agentPrefix, bridges = [], command, args = [] }: SandboxOptions): string[] {
  if (bridges.length === 0) return [command, ...args];
  const steps = bridges.map((bridge) => {
    const listen = `TCP4-LISTEN:${Number(bridge.port)},bind=127.0.0.1,fork,nodelay,backlog=256`;
    const socat = `"$0" -d -d -b 65536 ${listen} UNIX-CONNECT:${bridgeTarget({ ...bridge, port: Number(bridge.port) })}`;
    const untilListening = 'while read -r line; do case $line in *listening*) exit 0; esac; done; exit 1';
    return `(trap '' PIPE; ${socat} 2>&1 >/dev/null &) | (${untilListening})`;
  });
  return [
    '/bin/sh',
    '-c',
    [...steps, 'exec "$@"'].join(' && '),
    `${agentPrefix}/bin/socat`,
    command,
    ...args,
  ];
}
