import type { Attachment, Run } from '#contracts/conversations';
import { replyOf } from '#contracts/transcript';

export type Role = 'user' | 'assistant';

export interface Message {
  id: string;
  role: Role;
  content: string;
  timestamp: string;
}

/** Two hundred of these still make a result that a client can take. */
const MAX_CONTENT_LENGTH = 50_000;
const REPLY_SUFFIX = ':reply';

/** A run is two messages: what was said, and the reply. */
export function messageOf(run: Run, role: Role): Message {
  if (role === 'user') return { id: run.id, role, content: shorten(run.text), timestamp: run.createdAt };
  return {
    id: run.id + REPLY_SUFFIX,
    role,
    content: shorten(replyOf(run)),
    timestamp: run.finishedAt ?? run.createdAt,
  };
}

export function messagesOf(run: Run): Message[] {
  const replied = run.finishedAt && (replyOf(run) || attachmentsOf(run, 'assistant').length > 0);
  return [messageOf(run, 'user'), ...(replied ? [messageOf(run, 'assistant')] : [])];
}

export function attachmentsOf(run: Run, role: Role): Attachment[] {
  return role === 'user'
    ? run.attachments
    : run.parts.flatMap((part) => (part.type === 'file' ? [part.attachment] : []));
}

export function readMessageId(id: string): { runId: string; role: Role } {
  return id.endsWith(REPLY_SUFFIX)
    ? { runId: id.slice(0, -REPLY_SUFFIX.length), role: 'assistant' }
    : { runId: id, role: 'user' };
}

export function shorten(text: string, limit = MAX_CONTENT_LENGTH, length = text.length): string {
  if (length <= limit) return text;
  const shown = text.slice(0, limit).toWellFormed();
  return `${shown}\n\n[Cut: these are the first ${shown.length} of ${length} characters.]`;
}
