import { finished } from 'node:stream/promises';
import { asConnectionError, badReply, ConnectionError, missingPort, pastLimit } from '../connection-error.ts';
import { parseJson } from '../json.ts';
import { LIMITS } from '../limits.ts';
import type { ExitStatus, ServerProcess } from '../ports.ts';
import type { StdioEntry } from '../server-entry.ts';
import { settleWithin } from '../timing.ts';
import { decodeChunks } from './decode.ts';
import { type Flight, type Message, messagesIn, type Wire, type WireContext } from './wire.ts';

const NEWLINE = 0x0a;
const SAMPLED_LINES = 5;
const STDERR_KEPT = 16 * 1024;
const GRACE_MS = 500;

export class StdioWire implements Wire {
  private spawning: Promise<ServerProcess> | undefined;
  private child: ServerProcess | undefined;
  private partial: Buffer[] = [];
  private partialBytes = 0;
  private outgoing = '';
  private readonly banners: string[] = [];
  private stderr = '';

  constructor(
    private readonly entry: StdioEntry,
    private readonly context: WireContext,
  ) {}

  async start(): Promise<void> {
    const { spawn } = this.context.ports;
    if (!spawn) throw missingPort('A server that runs as a command');
    const { command, args = [], env = {}, cwd } = this.entry;
    try {
      this.spawning = spawn(command, args, env, cwd);
      this.child = await this.spawning;
    } catch (error) {
      throw this.spawnFailure(error);
    }
    const { stdin, stdout, stderr } = this.child;
    // A broken pipe means that the process is ending, and its exit says why.
    for (const stream of [stdin, stdout, stderr]) stream.on('error', () => {});
    stdout.on('data', (chunk: Buffer) => this.read(chunk));
    stderr
      .setEncoding('utf8')
      .on('data', (text: string) => (this.stderr = (this.stderr + text).slice(-STDERR_KEPT)));
    void this.reportEnd(this.child);
  }

  send(message: Message, flight: Flight): undefined {
    const { stdin } = this.child!;
    if (!stdin.writable) throw badReply('closed its input').with({ outcome: 'not_run', endsSession: true });
    if (stdin.writableLength > 2 * LIMITS.frameBytes) {
      throw badReply('has stopped reading its input').with({ outcome: 'not_run', endsSession: true });
    }
    const line = `${JSON.stringify(message)}\n`;
    // Messages of one turn of the event loop share a write, which is most of the cost of a small call.
    if (this.outgoing === '') setImmediate(() => this.flush());
    this.outgoing += line;
    flight.sent = true;
  }

  noise(): string[] {
    const { redactor } = this.context;
    const errors = redactor
      .redact(this.stderr)
      .split('\n')
      .filter((line) => /\S/.test(line));
    // A stack trace would otherwise push out the line that names the fault.
    const lastErrors = errors.filter((line) => !/^\s+at /.test(line)).slice(-2 * SAMPLED_LINES);
    return [
      ...this.banners.map((line) => `stdout: ${line}`),
      ...lastErrors.map((line) => `stderr: ${redactor.excerpt(line)}`),
    ];
  }

  async close(): Promise<void> {
    const child = await this.spawning?.catch(() => undefined);
    if (!child) return;
    this.flush();
    child.stdin.end();
    await settleWithin(GRACE_MS, child.exited);
    await child.kill();
    await child.exited;
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  }

  private flush(): void {
    if (this.outgoing !== '' && this.child?.stdin.writable) this.child.stdin.write(this.outgoing);
    this.outgoing = '';
  }

  private read(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      if (this.partialBytes === 0) this.readLine(chunk.toString('utf8', start, end));
      else {
        const line = decodeChunks([...this.partial, chunk.subarray(start, end)]);
        this.partial = [];
        this.partialBytes = 0;
        this.readLine(line);
      }
      start = end + 1;
    }
    if (start === chunk.length) return;
    this.partial.push(chunk.subarray(start));
    this.partialBytes += chunk.length - start;
    if (this.partialBytes <= LIMITS.frameBytes) return;
    this.partial = [];
    this.context.onLost(pastLimit(`a message over ${LIMITS.frameBytes >> 20} MB`, 'handshake'));
    this.child!.stdout.destroy();
  }

  private readLine(line: string): void {
    // A banner with no line end of its own shares a line with the first message.
    const brace = line.startsWith('[{') ? 0 : line.indexOf('{');
    const messages = brace === -1 ? [] : messagesIn(parseJson(line.slice(brace)));
    for (const message of messages) this.context.onMessage(message);
    if (messages.length === 0 && this.banners.length < SAMPLED_LINES && /\S/.test(line)) {
      this.banners.push(this.context.redactor.excerpt(line));
    }
  }

  private async reportEnd(child: ServerProcess): Promise<void> {
    let status: ExitStatus | undefined;
    const exited = child.exited.then((value) => (status = value));
    const [output, errors] = [child.stdout, child.stderr].map((stream) => finished(stream).catch(() => {}));
    await Promise.race([exited, output]);
    // Its last answer and its last words may still be in the pipes.
    await settleWithin(GRACE_MS, Promise.all([exited, output, errors]));
    const how = !status
      ? 'closed its output'
      : status.signal
        ? `was ended by ${status.signal}`
        : `exited with code ${status.code}`;
    this.context.onLost(
      new ConnectionError({
        code: 'server_exited',
        message: [`The server's process ${how}.`, ...this.noise()].join('\n'),
        fix: 'Check its command, its arguments and the variables that it needs.',
        stage: 'handshake',
      }),
    );
  }

  private spawnFailure(error: unknown): ConnectionError {
    const { redactor } = this.context;
    const command = redactor.excerpt(this.entry.command);
    const { code } = error as NodeJS.ErrnoException;
    const failure = asConnectionError(error, 'reach', redactor.redact);
    if (code === 'EACCES') {
      const message = `The program ${command} is not executable.`;
      return failure.with({ code: 'command_not_executable', message, fix: 'Check its permissions.' });
    }
    if (code !== 'ENOENT') return failure;
    const hint = /\s/.test(command) ? ' Its arguments belong in args, not in command.' : '';
    const message = `The program ${command} was not found.`;
    return failure.with({
      code: 'command_not_found',
      message,
      fix: `Install it, or give its full path.${hint}`,
    });
  }
}
