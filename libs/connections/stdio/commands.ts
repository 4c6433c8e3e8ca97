import { posix } from 'node:path';
import { invalid } from '#errors';
import { parseAuthority } from '#net';

const HOSTED_FIX = "Use the server's npx or uvx command, or run it yourself and give its HTTPS address.";

const IMPOSSIBLE: [RegExp, string][] = [
  [/^(docker|docker-compose|podman|nerdctl|apptainer|singularity)$/, 'a sandbox cannot start containers'],
  [/^(sudo|su|doas|systemctl)$/, 'a sandbox has no administrator'],
  [/^(cmd|powershell|pwsh|wsl|osascript)$|\.(exe|cmd|bat)$/, 'a sandbox runs Linux'],
];

export function checkCommand(command: string, forwards: string[]): void {
  const [first = ''] = command.split(' ');
  const program = posix.basename(first).toLowerCase();
  const reason = IMPOSSIBLE.find(([pattern]) => pattern.test(program) || pattern.test(command))?.[1];
  if (reason) throw invalid('command_not_possible', `${program} cannot run here: ${reason}.`, HOSTED_FIX);
  if (/^(\/Users\/|\/home\/(?!bot\/)|~|[A-Za-z]:\\)/.test(command)) {
    throw invalid(
      'command_not_possible',
      'That program is on your own computer, and hosted servers run in a sandbox.',
      HOSTED_FIX,
    );
  }
  forwards.forEach((forward) => parseAuthority(forward));
}
