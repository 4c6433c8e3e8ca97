import { type Button, ChatError, type Chunk, type Place, type SentMessage } from '#chat-platforms';
import { type ChatDraft, type OutboxRow, Prisma, type Tx } from '#db';
import type { HeldAccount } from './held-account.ts';

/** One row of the outbox on its way to the platform. Each step is recorded before the next, so a retry carries on. */
export class Shipment {
  private constructor(
    private readonly account: HeldAccount,
    readonly row: OutboxRow,
    private readonly place: Place,
    private readonly draft: ChatDraft | null,
  ) {}

  static async load(tx: Tx, account: HeldAccount, id: string): Promise<Shipment | undefined> {
    const row = await tx.outboxRow.findUnique({ where: { id } });
    const chat = row && (await tx.chat.findUnique({ where: { id: row.chatId } }));
    if (!row || !chat) return undefined;
    const draft = row.runId ? await tx.chatDraft.findUnique({ where: { runId: row.runId } }) : null;
    return new Shipment(account, row, { chat: chat.externalId, thread: row.thread || undefined }, draft);
  }

  async send(): Promise<void> {
    if (this.row.settlesId) await this.settle(this.row.settlesId);
    else if (this.row.fileName === null) await this.sendText();
    else await this.sendFile(this.row.fileName);
  }

  private async sendText(): Promise<void> {
    const { platform } = this.account;
    const chunks = platform.render(this.row.text ?? '');
    const confirmed = this.row.messageIds.length;
    if (confirmed >= chunks.length) return this.record([], true);
    for (const [index, chunk] of chunks.entries()) {
      if (index < confirmed) continue;
      const last = index === chunks.length - 1;
      const buttons = last ? ((this.row.buttons ?? undefined) as Button[] | undefined) : undefined;
      const replaced = index === 0 ? await this.replaceDraft(chunk) : undefined;
      const { messageId } =
        replaced ?? (await this.post((key) => platform.send(chunk, { ...this.place, buttons, key }), index));
      await this.record([messageId], last);
      if (this.account.signal.aborted) return;
    }
  }

  private async sendFile(name: string): Promise<void> {
    const { content, attachmentId } = this.row;
    const stored =
      attachmentId &&
      (await this.account.fenced((tx) => tx.attachment.findUnique({ where: { id: attachmentId } })));
    const data = stored ? stored.content : content;
    if (!data)
      throw new ChatError(
        'refused',
        'chat_file_gone',
        'The file has been deleted.',
        'Ask the bot for it again.',
      );
    const sent = await this.post(
      (key) => this.account.platform.sendFile({ name, data }, { ...this.place, key }),
      0,
    );
    await this.record([sent.messageId], true);
  }

  /** Turns the streamed draft into the first message if it can, and otherwise removes it. */
  private async replaceDraft(chunk: Chunk): Promise<SentMessage | undefined> {
    if (!this.draft?.messageId) return undefined;
    const { platform } = this.account;
    const message = { ...this.place, messageId: this.draft.messageId };
    if (chunk.editable && !this.draft.overtaken && (await worked(platform.edit(message, chunk))))
      return message;
    await worked(platform.remove(message));
    return undefined;
  }

  /** Takes the buttons off an earlier message, and writes under it how it ended. */
  private async settle(id: string): Promise<void> {
    const { platform } = this.account;
    const original = await this.account.fenced((tx) => tx.outboxRow.findUnique({ where: { id } }));
    const messageId = original?.messageIds.at(-1);
    const shown = platform.render(original?.text ?? '');
    const noted = platform.render(`${original?.text}\n\n${this.row.text}`);
    const chunk = (noted.length === shown.length ? noted : shown).at(-1);
    if (messageId && chunk && original?.state === 'sent')
      await worked(platform.edit({ ...this.place, messageId }, chunk));
    await this.record([], true);
  }

  /** A message that may be in flight is marked first, so that nobody who finds it later repeats it. */
  private async post(send: (key: string) => Promise<SentMessage>, index: number): Promise<SentMessage> {
    const { id, chatId } = this.row;
    await this.account.fenced(async (tx) => {
      const { count } = await tx.outboxRow.updateMany({ where: { id }, data: { state: 'sending' } });
      if (count === 0)
        throw new ChatError('refused', 'chat_not_paired', 'The chat was removed.', 'Pair it again.');
      await tx.chatDraft.updateMany({ where: { chatId }, data: { overtaken: true } });
    });
    return send(`${id}:${index}`);
  }

  private async record(messageIds: string[], last: boolean): Promise<void> {
    const { id, runId } = this.row;
    const done = { state: 'sent', finishedAt: new Date(), content: null, problem: Prisma.DbNull };
    await this.account.fenced(async (tx) => {
      const data = { messageIds: { push: messageIds }, ...(last ? done : { state: 'queued' }) };
      await tx.outboxRow.updateMany({ where: { id }, data });
      if (runId) await tx.chatDraft.deleteMany({ where: { runId } });
    });
  }
}

/** False if the platform refused, as when someone has deleted the message. */
async function worked(call: Promise<void>): Promise<boolean> {
  try {
    await call;
    return true;
  } catch (error) {
    if (error instanceof ChatError && error.outcome === 'refused') return false;
    throw error;
  }
}
