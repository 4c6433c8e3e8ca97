import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { closeInheritedDescriptors } from './inherited-descriptors.ts';

const SCRIPT = `declare -A targets
while read -r change target; do
  if [ "$change" = add ]; then targets[$target]=1; else unset "targets[$target]"; fi
done
kill -s KILL -- "\${!targets[@]}"`;
/** A thread that ends cannot reap its children, so the shell does not stay for longer than it is of use. */
const LINGER_MS = 60_000;

const targets = new Set<number>();
let orders: Socket | undefined;
let dismissal: NodeJS.Timeout | undefined;

/**
 * Has a shell kill a process, or a group if negative, should this process die before the result is called.
 * `--die-with-parent` binds a sandbox only once it is built: one whose worker dies sooner would stay for ever.
 */
export function killIfOrphaned(target: number): () => void {
  clearTimeout(dismissal);
  orders ??= startShell();
  targets.add(target);
  orders.write(`add ${target}\n`);
  return () => {
    targets.delete(target);
    orders?.write(`drop ${target}\n`);
    if (targets.size === 0) dismissal = setTimeout(dismiss, LINGER_MS).unref();
  };
}

function dismiss(): void {
  orders?.end();
  orders = undefined;
}

function startShell(): Socket {
  const [program, ...words] = [...closeInheritedDescriptors(3), 'bash', '--norc', '-c', SCRIPT];
  const shell = spawn(program, words, {
    cwd: '/',
    env: { PATH: '/usr/bin:/bin' },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const input = shell.stdin as Socket;
  // The next sandbox starts another.
  const forget = (): void => {
    if (orders === input) orders = undefined;
  };
  shell.on('error', forget).once('exit', forget).unref();
  input.on('error', forget).unref();
  for (const target of targets) input.write(`add ${target}\n`);
  return input;
}
