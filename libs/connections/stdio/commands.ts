import { posix } from 'node:path';
import { invalid } from '#errors';
import { parseAuthority } from '#net';

export const PROXY_PORT = 8700;
const LOWEST_PORT = 1024;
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
  const ports = [PROXY_PORT, ...forwards.map((forward) => parseAuthority(forward).port)];
  if (new Set(ports).size < ports.length || ports.some((port) => port < LOWEST_PORT)) {
    throw invalid(
      'invalid_forward',
      `Each forward needs a port of its own, from ${LOWEST_PORT} up and other than ${PROXY_PORT}.`,
      'For HTTP and HTTPS the server needs no forward.',
    );
  }
}
