import { type Attachment, isFinal, type Part, type Run, type ToolPart } from '#contracts/conversations';
import { replyOf } from '#contracts/transcript';

/** The lines of `roost chat --json`. */
export type ChatEvent =
  | { type: 'run.started'; conversationId: string; runId: string; demo: boolean }
  | { type: 'text'; partId: string; text: string }
  | ToolPart
  | ({ type: 'file' } & Attachment)
  | { type: 'notice'; text: string }
  | { type: 'approval.requested'; approvalId: string }
  | ({ type: 'run.finished'; runId: string; reply: string } & Pick<
      Run,
      'conversationId' | 'status' | 'reason' | 'demo'
    >);

/** Turns successive states of a run into events, so that a reconnection neither repeats nor drops any. */
export class RunEvents {
  private started = false;
  private readonly told = new Map<string, Part>();

  *since(run: Run): Generator<ChatEvent> {
    const { id: runId, conversationId, status, reason, demo } = run;
    if (status === 'queued') return;
    if (!this.started) yield { type: 'run.started', conversationId, runId, demo };
    this.started = true;
    for (const part of run.parts) {
      const event = changeIn(part, this.told.get(part.id));
      if (!event) continue;
      this.told.set(part.id, part);
      yield event;
    }
    if (isFinal(status))
      yield { type: 'run.finished', conversationId, runId, status, reason, demo, reply: replyOf(run) };
  }
}

function changeIn(part: Part, told: Part | undefined): ChatEvent | undefined {
  if (part.type === 'text') {
    const text = part.text.slice(told?.type === 'text' ? told.text.length : 0);
    return text ? { type: 'text', partId: part.id, text } : undefined;
  }
  if (part.type === 'tool') return told?.type === 'tool' && told.state === part.state ? undefined : part;
  if (told) return undefined;
  if (part.type === 'file') return { type: 'file', ...part.attachment };
  if (part.type === 'notice') return { type: 'notice', text: part.text };
  return { type: 'approval.requested', approvalId: part.approvalId };
}
