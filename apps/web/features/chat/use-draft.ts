import { type RefObject, useRef, useState } from 'react';
import { v4 as newKey } from 'uuid';
import { MAX_ATTACHMENT_MEGABYTES, MAX_ATTACHMENTS, type Run } from '#contracts/conversations';
import { type RoostError, tooLarge } from '#errors';
import { noticeSignOut } from '../../core/api.ts';
import { useBotPath, useMe } from '../../core/index.ts';
import { recall, remember } from '../../core/storage.ts';
import { sendMessage, startConversation, uploadFile } from './requests.ts';

export interface Draft {
  field: RefObject<HTMLTextAreaElement | null>;
  text: string;
  setText: (text: string) => void;
  files: File[];
  attach: (files: File[]) => void;
  detach: (file: File) => void;
  empty: boolean;
  sending: boolean;
  error: unknown;
  send: () => void;
}

/** The message being written. Its text outlives a reload, and nothing is cleared until Roost has stored it. */
export function useDraft(conversationId: string | undefined, onSent: (run: Run) => unknown): Draft {
  const path = useBotPath();
  const userId = useMe().user.id;
  const storedAs = (id = path.botId): `draft.${string}` => `draft.${userId}.${id}`;
  const field = useRef<HTMLTextAreaElement>(null);
  const [text, showText] = useState(() => recall(storedAs(conversationId)) ?? '');
  const [files, setFiles] = useState<File[]>([]);
  const [sending, setSending] = useState(false);
  const [error, setError] = useState<unknown>();
  // What a failed attempt has already done, so that the next one repeats none of it.
  const done = useRef({ conversationId, uploads: new WeakMap<File, string>(), content: '', key: '' }).current;
  const empty = !text.trim() && files.length === 0;

  function setText(value: string): void {
    showText(value);
    remember(storedAs(conversationId), value);
  }

  async function deliver(): Promise<void> {
    done.conversationId ??= await startConversation(path);
    const place = { workspaceId: path.workspaceId, conversationId: done.conversationId };
    const attachmentIds: string[] = [];
    for (const file of files) {
      const id = done.uploads.get(file) ?? (await uploadFile(place, file));
      done.uploads.set(file, id);
      attachmentIds.push(id);
    }
    const content = JSON.stringify([text, attachmentIds]);
    if (content !== done.content) Object.assign(done, { content, key: newKey() });
    const run = await sendMessage(place, { text, attachmentIds, idempotencyKey: done.key });
    done.content = '';

    const typed = field.current?.value ?? text;
    const typedSince = typed.startsWith(text) ? typed.slice(text.length) : typed;
    remember(storedAs(conversationId), undefined);
    remember(storedAs(run.conversationId), typedSince);
    showText(typedSince);
    setFiles((now) => now.filter((file) => !files.includes(file)));
    if (field.current) await onSent(run);
  }

  function send(): void {
    if (sending || empty) return;
    setSending(true);
    setError(undefined);
    deliver()
      .catch((failure: unknown) => {
        noticeSignOut(failure);
        setError(failure);
      })
      .finally(() => setSending(false));
  }

  function attach(added: File[]): void {
    const refusal = refuse([...files, ...added]);
    setError(refusal);
    if (!refusal) setFiles([...files, ...added]);
  }

  const detach = (file: File): void => setFiles(files.filter((other) => other !== file));
  return { field, text, setText, files, attach, detach, empty, sending, error, send };
}

function refuse(files: File[]): RoostError | undefined {
  const large = files.find((file) => file.size > MAX_ATTACHMENT_MEGABYTES * 2 ** 20);
  if (large)
    return tooLarge(
      'too_large',
      `${large.name} is over the limit of ${MAX_ATTACHMENT_MEGABYTES} MB.`,
      'Compress it, or send it in parts.',
    );
  if (files.length <= MAX_ATTACHMENTS) return undefined;
  return tooLarge(
    'too_many_files',
    `A message can carry at most ${MAX_ATTACHMENTS} files.`,
    'Send the rest in another message.',
  );
}
