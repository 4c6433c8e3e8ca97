import { Injectable } from '@nestjs/common';
import { type ChatMessage, commandOf } from '#chat-platforms';
import { MAX_ATTACHMENT_MEGABYTES, MAX_ATTACHMENTS } from '#contracts/conversations';
import { AttachmentService, RunQueue } from '#conversations';
import { tooLarge } from '#errors';
import { Extensions } from '#platform';
import { chatCommands } from '#runs';
import { ChatThreads } from '../chat-threads.ts';
import { codeIn } from '../pairing.ts';
import { attachmentName } from '../voice-notes.ts';
import { fromRoost, help } from '../wording.ts';
import { Answers } from './answers.ts';
import type { Arrival } from './arrival.ts';

interface Downloaded {
  name: string;
  content: Uint8Array<ArrayBuffer>;
}

/** Makes a run of a paired person's message, unless it is one of Roost's commands. */
@Injectable()
export class MessageHandler {
  constructor(
    private readonly threads: ChatThreads,
    private readonly runs: RunQueue,
    private readonly attachments: AttachmentService,
    private readonly answers: Answers,
    private readonly extensions: Extensions,
  ) {}

  async handle(arrival: Arrival, message: ChatMessage): Promise<void> {
    const { account, commit, answer } = arrival;
    const command = message.files.length === 0 ? commandOf(message.text) : undefined;
    if (command?.name === 'stop') return this.stop(arrival);
    if (command?.name === 'answer') return this.answers.words(arrival, command.argument);
    if (command?.name === 'new') return this.startOver(arrival, message, command.argument);
    if (wantsHelp(message, command)) {
      await commit((tx) => answer(tx, fromRoost(help(account.platform.name))));
      return;
    }
    // Slack keeps the slash for itself, so there the other commands, too, begin with an exclamation mark.
    const known = this.extensions
      .of(chatCommands)
      .find(({ name }) => name === command?.name && !command.argument);
    await this.submit(arrival, message, known ? `/${known.name}` : message.text);
  }

  private async submit(arrival: Arrival, message: ChatMessage, text: string, afresh = false): Promise<void> {
    const { account, person, to, commit } = arrival;
    const { workspaceId } = account;
    const files = await download(arrival, message);
    const submitted = await commit(async (tx) => {
      if (afresh) await this.threads.leave(tx, to);
      const conversationId = await this.threads.conversationAt(tx, to);
      const attachmentIds: string[] = [];
      for (const file of files)
        attachmentIds.push((await this.attachments.store(tx, { ...file, workspaceId, conversationId })).id);
      const { ownerId } = await tx.bot.findUniqueOrThrow({ where: { id: account.botId } });
      const author =
        person.role === 'owner'
          ? { authorId: ownerId, authorName: person.name }
          : { authorName: `${person.name} (guest)` };
      // The bot should know that others will read its answer.
      if (to.chat.role === 'group') author.authorName += ' in a group';
      return this.runs.submit(tx, {
        ...author,
        conversationId,
        origin: account.platform.name,
        text,
        attachmentIds,
      });
    });
    submitted.dispatch();
  }

  private async startOver(arrival: Arrival, message: ChatMessage, text: string): Promise<void> {
    if (text) return this.submit(arrival, message, text, true);
    await arrival.commit(async (tx) => {
      await this.threads.leave(tx, arrival.to);
      await arrival.answer(tx, fromRoost('Your next message starts a new conversation.'));
    });
  }

  /** Each stopped run says so itself. That includes one from before a `/new`. */
  private async stop({ account, to, commit, answer }: Arrival): Promise<void> {
    const dispatches = await commit(async (tx) => {
      const busy = await tx.$queryRaw<{ conversationId: string }[]>`
        SELECT DISTINCT r.conversation_id AS "conversationId" FROM runs r JOIN chat_threads t USING (conversation_id)
        WHERE r.bot_id = ${account.botId}::uuid AND r.finished_at IS NULL
          AND t.chat_id = ${to.chat.id}::uuid AND t.thread = ${to.thread}`;
      if (busy.length === 0) await answer(tx, fromRoost('Nothing is running here.'));
      const stopped: (() => void)[] = [];
      for (const only of busy) stopped.push(await this.runs.stop(tx, account, only));
      return stopped;
    });
    for (const dispatch of dispatches) dispatch();
  }
}

/** That includes a pairing code that is of no use any more, and a mention with nothing after it. */
function wantsHelp({ text, files }: ChatMessage, command: ReturnType<typeof commandOf>): boolean {
  if (!command) return !text && files.length === 0;
  return (
    ['start', 'help', 'pair'].includes(command.name) && (!command.argument || codeIn(text) !== undefined)
  );
}

async function download({ account }: Arrival, { files }: ChatMessage): Promise<Downloaded[]> {
  if (files.length > MAX_ATTACHMENTS)
    throw tooLarge(
      'too_many_files',
      `A message can have at most ${MAX_ATTACHMENTS} files.`,
      'Send them in parts.',
    );
  const downloaded: Downloaded[] = [];
  for (const file of files) {
    const content = await account.platform.download(file, MAX_ATTACHMENT_MEGABYTES * 2 ** 20);
    downloaded.push({ name: attachmentName(file), content: new Uint8Array(content) });
  }
  return downloaded;
}
