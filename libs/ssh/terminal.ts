import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { createSocketFolder, giveToSandboxUser } from '#sandbox';
import type { Program } from '#toolsets';

const SIZES_SOCKET = '/run/roost/sizes.sock';
const SCRIPT = '/opt/roost/terminal.sh';

// The terminal is made inside the sandbox, so no device of the host's is ever shared with a bot.
const IN_TERMINAL = `
stty rows "\${ROOST_SIZE% *}" cols "\${ROOST_SIZE#* }"
setsid -f sh -c 'socat -u UNIX-CONNECT:${SIZES_SOCKET} - | while read -r rows cols; do stty -F "$0" rows "$rows" cols "$cols"; done' "$(tty)" </dev/null >/dev/null 2>&1
exec bash -c "$ROOST_COMMAND"
`;

export interface Terminal {
  program: Program;
  resize(size: string): void;
  close(): Promise<void>;
}

/** Wraps a shell command so that it runs in a pseudo-terminal, whose size can be changed from outside. */
export async function openTerminal(
  command: string,
  { type, size }: { type: string; size: string },
): Promise<Terminal> {
  const folder = await createSocketFolder();
  const source = join(folder, 'sizes.sock');
  let latest = size;
  let follower: Socket | undefined;
  const server = createServer((socket) => {
    follower = socket.on('error', () => {});
    socket.write(`${latest}\n`);
  });
  server.maxConnections = 1;
  await once(server.listen(source), 'listening');
  await giveToSandboxUser(source);
  return {
    program: {
      command: 'script',
      args: ['--quiet', '--return', '--flush', '--command', `exec sh ${SCRIPT}`, '/dev/null'],
      env: { TERM: type, ROOST_SIZE: size, ROOST_COMMAND: command },
      files: { [SCRIPT]: IN_TERMINAL },
      mounts: [{ source, target: SIZES_SOCKET }],
    },
    resize(next) {
      latest = next;
      if (follower && !follower.writableNeedDrain) follower.write(`${next}\n`);
    },
    async close() {
      follower?.destroy();
      server.close();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
