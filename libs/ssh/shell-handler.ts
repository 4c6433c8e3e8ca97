import type { Duplex } from 'node:stream';
import { conflict, forbidden } from '#errors';
import { type BotStreamHandler, botStreamHandlers, type HeldBot } from '#leases';
import { Extends, Log } from '#platform';
import type { Sandbox } from '#sandbox';
import { ensureOpenSsh } from '#toolchain';
import { BotSandboxes } from '#toolsets';
import { allowedKeys } from './allowed-keys.ts';
import {
  FRAME,
  readFrames,
  sendAll,
  sendFrame,
  type ShellRequest,
  shellStream,
  write,
} from './shell-stream.ts';
import { openTerminal, type Terminal } from './terminal.ts';

const MAX_SHELLS_PER_BOT = 10;
const WATCH_MS = 250;
const LOGIN_SHELL = String.raw`PS1='\u:\w\$ ' exec bash -l`;

/** Runs each SSH channel in a sandbox of its own, which ends with it. */
@Extends(botStreamHandlers)
export class ShellHandler implements BotStreamHandler<ShellRequest> {
  readonly stream = shellStream;
  private readonly running = new WeakMap<HeldBot, number>();

  constructor(
    private readonly sandboxes: BotSandboxes,
    private readonly log: Log,
  ) {}

  async accept(bot: HeldBot, request: ShellRequest): Promise<(socket: Duplex) => Promise<void>> {
    await requireKey(bot, request.keyId);
    const count = (change: number): unknown => this.running.set(bot, (this.running.get(bot) ?? 0) + change);
    if ((this.running.get(bot) ?? 0) >= MAX_SHELLS_PER_BOT)
      throw conflict(
        'too_many_shells',
        `A bot can have at most ${MAX_SHELLS_PER_BOT} SSH sessions.`,
        'Close one first.',
      );
    count(1);
    let terminal: Terminal | undefined;
    const cleanUp = async (): Promise<void> => {
      count(-1);
      await terminal?.close();
    };
    try {
      const openSsh = await ensureOpenSsh((line) => this.log.info(line));
      const asked = request.sftp ? `exec ${openSsh}/libexec/sftp-server` : (request.command ?? LOGIN_SHELL);
      const command = `PATH=$PATH:${openSsh}/bin; ${asked}`;
      terminal = request.terminal && (await openTerminal(command, request.terminal));
      const program = terminal?.program ?? { command: 'bash', args: ['-c', command] };
      const sandbox = await this.sandboxes.spawn(bot, {
        ...program,
        env: { ...program.env, SHELL: '/bin/bash' },
        mounts: [...(program.mounts ?? []), { source: openSsh, target: openSsh }],
      });
      return (socket) =>
        serve(socket, sandbox, terminal, () => requireKey(bot, request.keyId)).finally(cleanUp);
    } catch (error) {
      await cleanUp();
      throw error;
    }
  }
}

/** From the policy cache, so it is asked before every piece of input. */
async function requireKey(bot: HeldBot, keyId: string): Promise<void> {
  if ((await bot.cached(allowedKeys)).some(({ id }) => id === keyId)) return;
  throw forbidden('ssh_ended', 'This key no longer opens the bot.', 'Check SSH under its Tools.');
}

async function serve(
  socket: Duplex,
  sandbox: Sandbox,
  terminal: Terminal | undefined,
  check: () => Promise<void>,
): Promise<void> {
  const cut = (): void => {
    socket.destroy();
    sandbox.kill();
  };
  const feed = async (): Promise<void> => {
    for await (const { kind, content } of readFrames(socket)) {
      await check();
      // A command may stop reading before its input ends.
      if (kind === FRAME.input) await write(sandbox.stdin, content).catch(() => {});
      if (kind === FRAME.inputEnd) sandbox.stdin.end();
      if (kind === FRAME.size) terminal?.resize(content.toString());
    }
  };
  sandbox.stdin.on('error', () => {});
  void feed().then(cut, cut);
  // While input waits for the command to read it, only a write shows that the other end has gone.
  const pulse = (): Promise<void> | undefined =>
    socket.writableLength > 0 ? undefined : sendFrame(socket, FRAME.alive);
  const watch = setInterval(() => void check().then(pulse).catch(cut), WATCH_MS);
  try {
    await Promise.all([
      sendAll(socket, FRAME.output, sandbox.stdout),
      sendAll(socket, FRAME.errors, sandbox.stderr),
    ]);
    // A command that Roost ended has no status of its own to report.
    await check();
    await sendFrame(socket, FRAME.exit, String((await sandbox.exited).code ?? 255));
  } catch {
    cut();
    sandbox.stdout.resume();
    sandbox.stderr.resume();
    await sandbox.exited;
  } finally {
    clearInterval(watch);
  }
}
