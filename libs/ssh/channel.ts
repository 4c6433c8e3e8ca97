import type { Duplex } from 'node:stream';
import type { ServerChannel, Session } from 'ssh2';
import { RoostError } from '#errors';
import { FRAME, readFrames, sendAll, sendFrame, type ShellRequest, write } from './shell-stream.ts';

export type OpenShell = (request: Omit<ShellRequest, 'keyId'>) => Promise<Duplex>;

const MAX_COMMAND_BYTES = 16_000;

function sizeOf({ rows, cols }: { rows: number; cols: number }): string {
  return `${Math.min(rows || 24, 1000)} ${Math.min(cols || 80, 1000)}`;
}

/** The library refuses whatever has no listener here: variables, X11 and agent forwarding. */
export function serveSession(session: Session, open: OpenShell): void {
  let terminal: ShellRequest['terminal'];
  let socket: Duplex | undefined;
  let started = false;
  const sendSize = (): void => {
    if (socket && terminal && !socket.writableNeedDrain)
      sendFrame(socket, FRAME.size, terminal.size).catch(() => {});
  };
  const start = (accept: () => ServerChannel | undefined, request: Omit<ShellRequest, 'keyId'>): void => {
    const channel = started ? undefined : accept();
    started = true;
    if (!channel) return;
    void relay(channel, async () => {
      socket = await open(request);
      sendSize();
      return socket;
    });
  };

  session.on('pty', (accept, _, info) => {
    const { term = '' } = info as { term?: string };
    terminal = { type: /^[\w.+-]{1,64}$/.test(term) ? term : 'xterm', size: sizeOf(info) };
    accept?.();
  });
  session.on('window-change', (accept, _, info) => {
    terminal &&= { ...terminal, size: sizeOf(info) };
    sendSize();
    accept?.();
  });
  session.on('shell', (accept) => start(accept, { terminal }));
  session.on('exec', (accept, reject, { command }) =>
    Buffer.byteLength(command) > MAX_COMMAND_BYTES ? reject?.() : start(accept, { command, terminal }),
  );
  session.on('subsystem', (accept, reject, { name }) =>
    name === 'sftp' ? start(accept, { sftp: true }) : reject?.(),
  );
}

async function relay(channel: ServerChannel, open: () => Promise<Duplex>): Promise<void> {
  let socket: Duplex | undefined;
  let closed = false;
  channel.on('error', () => {});
  channel.once('close', () => {
    closed = true;
    socket?.destroy();
  });
  let status: number | undefined;
  let complaint = 'Roost ended the session.';
  try {
    const worker = (socket = (await open()).on('error', () => {}));
    if (closed) return;
    sendAll(worker, FRAME.input, channel)
      .then(() => sendFrame(worker, FRAME.inputEnd))
      .catch(() => {});
    for await (const { kind, content } of readFrames(worker)) {
      if (kind === FRAME.output) await write(channel, content);
      if (kind === FRAME.errors) await write(channel.stderr, content);
      if (kind === FRAME.exit) status = Number(content.toString());
      if (status !== undefined) break;
    }
  } catch (error) {
    if (error instanceof RoostError) complaint = `${error.message} ${error.fix}`;
  } finally {
    socket?.destroy();
  }
  if (closed) return;
  if (status === undefined) await write(channel.stderr, Buffer.from(`${complaint}\r\n`)).catch(() => {});
  channel.exit(status ?? 255);
  channel.end();
}
