import { CONTINUATION } from '#approvals';
import { ChatError, type Place } from '#chat-platforms';
import type { Run } from '#contracts/conversations';
import { loadRuns } from '#conversations';
import type { ChatDraft, Tx } from '#db';
import type { Destination } from '../chat-directory.ts';
import { answerOf, askedFrom } from '../replies.ts';
import type { HeldAccount } from './held-account.ts';

/** More than any platform's message holds: only the first message of a reply is streamed. */
const DRAFT_CHARACTERS = 4500;

interface Writing {
  run: Run;
  to: Destination;
  draft: ChatDraft | null;
  /** The outbox has something for that chat, which a new draft must not overtake. */
  behind: boolean;
}

interface Shown {
  typedAt: number;
  text: string;
}

/** Shows replies while they are written: a typing indicator, and a draft that grows. Failures here lose nothing. */
export class LiveReplies {
  private shown = new Map<string, Shown>();
  private nextAt = 0;

  constructor(private readonly account: HeldAccount) {}

  /** Returns how long to wait before the next call. */
  async show(): Promise<number> {
    const { account } = this;
    const early = Math.max(this.nextAt, account.quietUntil) - Date.now();
    if (early > 0) return early;
    const writings = await account.fenced((tx) => this.find(tx));
    const before = this.shown;
    this.shown = new Map();
    if (writings.length === 0) return Infinity;

    for (const writing of writings) {
      const shown = before.get(writing.run.id) ?? { typedAt: 0, text: '' };
      this.shown.set(writing.run.id, shown);
      if (account.signal.aborted || account.quietUntil > Date.now()) continue;
      await this.update(writing, shown).catch((error: unknown) => {
        if (!(error instanceof ChatError)) throw error;
        account.slowDown(error.retryAfterSeconds ?? 0);
      });
    }
    // The platform's limit on edits is shared by the replies.
    const waitMs = account.platform.limits.editIntervalMs * writings.length;
    this.nextAt = Date.now() + waitMs;
    return waitMs;
  }

  /** The first open run of each conversation. Its worker stores what it has written about once a second. */
  private async find(tx: Tx): Promise<Writing[]> {
    const { botId, platform } = this.account;
    const open = await tx.run.findMany({
      where: { botId, finishedAt: null, origin: { in: [platform.name, CONTINUATION] } },
      select: { id: true, conversationId: true, origin: true, originRef: true },
      distinct: 'conversationId',
      orderBy: { seq: 'asc' },
    });
    const writings: Writing[] = [];
    for (const found of open) {
      const to = await askedFrom(tx, found);
      if (to?.chat.accountId !== this.account.id) continue;
      const [run] = await loadRuns(tx, { id: found.id, finishedAt: null });
      const draft = await tx.chatDraft.findUnique({ where: { runId: found.id } });
      const behind = (await tx.outboxRow.count({ where: { chatId: to.chat.id, finishedAt: null } })) > 0;
      if (run) writings.push({ run, to, draft, behind });
    }
    return writings;
  }

  private async update({ run, to, draft, behind }: Writing, shown: Shown): Promise<void> {
    const { platform } = this.account;
    const { typingIntervalMs, editIntervalMs } = platform.limits;
    const place: Place = { chat: to.chat.externalId, thread: to.thread || undefined };
    if (Date.now() - shown.typedAt >= typingIntervalMs - editIntervalMs) {
      shown.typedAt = Date.now();
      await platform.typing(place);
    }
    const text = answerOf(run).slice(0, DRAFT_CHARACTERS);
    const [chunk] = text === shown.text ? [] : platform.render(`${text} …`);
    if (!chunk || (!draft && behind)) return;
    if (draft?.messageId) await platform.edit({ ...place, messageId: draft.messageId }, chunk);
    else if (!draft) await this.startDraft(run.id, to, () => platform.send(chunk, place));
    shown.text = text;
  }

  /** It is recorded first, so that one whose outcome is unknown is not posted again. */
  private async startDraft(
    runId: string,
    to: Destination,
    send: () => Promise<{ messageId: string }>,
  ): Promise<void> {
    const { account } = this;
    const data = { runId, workspaceId: account.workspaceId, chatId: to.chat.id };
    await account.fenced((tx) => tx.chatDraft.create({ data }));
    const { messageId } = await send();
    await account.fenced((tx) => tx.chatDraft.updateMany({ where: { runId }, data: { messageId } }));
  }
}
