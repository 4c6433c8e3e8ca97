import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { messageOf, unavailable } from '#errors';

/** Runs one installation command, and turns its failure into a message with the command's last words. */
export async function runInstaller(
  program: string,
  args: string[],
  env: Record<string, string> = {},
): Promise<void> {
  try {
    // However this process ends, no installer goes on writing to a folder whose lock is free again.
    await promisify(execFile)('setpriv', ['--pdeathsig', 'TERM', program, ...args], {
      env: { ...process.env, ...env },
      maxBuffer: 2 ** 26,
    });
  } catch (error) {
    const output = (error as { stderr?: string }).stderr?.trim() || messageOf(error);
    throw unavailable(
      'install_failed',
      `Installing failed in \`${program}\`:\n${output.split('\n').slice(-8).join('\n')}`,
      'Check that the disk has room and that the network is up. Then start again.',
      error,
    );
  }
}
