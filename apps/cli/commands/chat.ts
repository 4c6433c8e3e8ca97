import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import type { RunStatus } from '#contracts/conversations';
import { messageOf, RoostError } from '#errors';
import { Chat, readUploads, type Upload } from '../chat/chat.ts';
import { type Renderer, textRenderer } from '../chat/render.ts';
import { findBot } from '../find-bot.ts';
import { collect, readStandardInput } from '../input.ts';
import { type JsonOption, note, printJson } from '../output.ts';
import { loadSession } from '../session.ts';

interface ChatOptions extends JsonOption {
  message?: string;
  conversation?: string;
  attach?: string[];
}

const INTERRUPTED = 130;
const EXIT_CODES: Partial<Record<RunStatus, number>> = { succeeded: 0, waiting: 2 };
const HELP = 'Ctrl-C stops a reply. /attach PATH adds a file, /new starts afresh, /exit leaves.';

export function register(program: Command): void {
  program
    .command('chat [bot]')
    .description('Talk to a bot')
    .option('-m, --message <text>', 'send this, print the reply and exit (- reads standard input)')
    .option('--conversation <id>', 'continue this conversation')
    .option('--attach <file>', 'send a file with the first message (repeatable)', collect)
    .option('--json', 'print one event per line')
    .addHelpText(
      'after',
      '\nWith -m, the exit code is 1 if the run fails, and 2 if it ends waiting for an approval.',
    )
    .action(talk);
}

async function talk(name: string | undefined, options: ChatOptions): Promise<void> {
  const uploads = await readUploads(options.attach ?? []);
  const text = options.message === '-' ? await readStandardInput() : options.message;
  const session = await loadSession();
  const bot = await findBot(session, name);
  const chat = new Chat(session, bot.id);
  if (options.conversation) await chat.resume(options.conversation);

  const terminal = new Terminal(chat, options);
  if (text === undefined) await terminal.converse(bot.name, uploads);
  else process.exitCode = await terminal.say(text, uploads);
}

class Terminal {
  private stopping = false;

  constructor(
    private readonly chat: Chat,
    private readonly options: JsonOption,
  ) {
    process.on('SIGINT', () => this.interrupt());
  }

  /** Returns the exit code. */
  async say(text: string, uploads: Upload[]): Promise<number> {
    const render: Renderer = this.options.json ? (event) => printJson(event, 0) : textRenderer(note);
    try {
      const { status } = await this.chat.say(text, uploads, render);
      return this.stopping && status === 'cancelled' ? INTERRUPTED : (EXIT_CODES[status] ?? 1);
    } finally {
      this.stopping = false;
    }
  }

  async converse(botName: string, uploads: Upload[]): Promise<void> {
    const { isTTY } = process.stdin;
    const lines = createInterface({
      input: process.stdin,
      output: isTTY ? process.stderr : undefined,
      prompt: '> ',
    });
    let open = true;
    lines.on('SIGINT', () => this.interrupt()).on('close', () => (open = false));
    if (isTTY) note(`Talking to ${botName}. ${HELP}`);
    lines.prompt();
    for await (const typed of lines) {
      const line = typed.trim();
      if (line === '/exit') break;
      try {
        await this.obey(line, uploads);
      } catch (error) {
        if (!isTTY || !(error instanceof RoostError)) throw error;
        note(`${error.message}\n${error.fix}`);
      }
      if (open) lines.prompt();
    }
    lines.close();
    this.sayHowToReturn();
  }

  private async obey(line: string, uploads: Upload[]): Promise<void> {
    if (line === '/new') this.chat.conversationId = undefined;
    else if (line === '/help') note(HELP);
    else if (line.startsWith('/attach '))
      uploads.push(...(await readUploads([line.slice('/attach '.length).trim()])));
    else if (line) {
      const code = await this.say(line, uploads);
      uploads.length = 0;
      // A script that pipes its messages in must learn that one of them failed.
      if (!process.stdin.isTTY) process.exitCode ||= code;
    }
  }

  /** The first Ctrl-C stops the run. A second, or one with no run under way, leaves. */
  private interrupt(): void {
    if (this.stopping) this.leave();
    this.stopping = true;
    this.chat.stop().then(
      (stopped) => stopped || this.leave(),
      (error: unknown) =>
        note(`The run could not be stopped. ${messageOf(error)} Press Ctrl-C again to leave.`),
    );
  }

  private leave(): never {
    this.sayHowToReturn();
    process.exit(INTERRUPTED);
  }

  private sayHowToReturn(): void {
    const { conversationId } = this.chat;
    if (conversationId && process.stdin.isTTY) note(`\nTo continue, add --conversation ${conversationId}`);
  }
}
