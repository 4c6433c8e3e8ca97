import { text } from 'node:stream/consumers';
import { messageOf, unavailable } from '#errors';
import { spawnSandboxed } from './spawn.ts';

const FIX = [
  'Allow unprivileged user namespaces.',
  'On Ubuntu 23.10 or later: `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`, or an AppArmor profile that grants `userns` to bwrap.',
  'On older Debian: `sudo sysctl kernel.unprivileged_userns_clone=1`.',
  'Elsewhere: `sudo sysctl user.max_user_namespaces=15000`.',
  'In a container: `--security-opt systempaths=unconfined` and a seccomp profile that allows namespaces.',
].join(' ');

/** Starts a real sandbox, and throws an error with the fix if this host does not allow one. */
export async function checkSandboxSupport(agentPrefix: string): Promise<void> {
  try {
    const sandbox = await spawnSandboxed({ agentPrefix, command: 'true' });
    const [complaint, { code }] = await Promise.all([text(sandbox.stderr), sandbox.exited]);
    if (code !== 0) throw new Error(complaint.trim());
  } catch (error) {
    throw unavailable(
      'sandbox_unsupported',
      `This machine does not allow sandboxes, and no bot runs without one. ${messageOf(error)}`,
      FIX,
      error,
    );
  }
}
