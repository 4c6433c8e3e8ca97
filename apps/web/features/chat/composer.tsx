import { ArrowUp, Paperclip, Square } from 'lucide-react';
import { type ClipboardEvent, type KeyboardEvent, type ReactNode, useRef } from 'react';
import type { Run } from '#contracts/conversations';
import { ErrorNotice, IconButton } from '../../components/index.ts';
import { useAction, useBot, useWorkspace } from '../../core/index.ts';
import { contentsOf, UNSEEN, Widgets } from '../../shell/slots.tsx';
import { PendingFile } from './attachments.tsx';
import { stopRun } from './requests.ts';
import type { Draft } from './use-draft.ts';

const CONTROLS = contentsOf('composerControls');
// A touch keyboard has no Shift+Enter, and would cover half the screen if it opened unasked.
const touchOnly = matchMedia('(pointer: coarse)');

export function Composer({
  draft,
  conversationId,
  active,
}: {
  draft: Draft;
  conversationId?: string;
  active?: Run;
}): ReactNode {
  const { name } = useBot();
  const workspaceId = useWorkspace().id;
  const picker = useRef<HTMLInputElement>(null);
  const stop = useAction((runId: string) => stopRun(workspaceId, runId));

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing || touchOnly.matches) return;
    event.preventDefault();
    draft.send();
  }
  function onPaste(event: ClipboardEvent): void {
    const { files, types } = event.clipboardData;
    // Spreadsheets and word processors copy a picture of the text along with the text.
    if (files.length === 0 || (types.includes('text/html') && types.includes('text/plain'))) return;
    event.preventDefault();
    draft.attach([...files]);
  }
  return (
    <div className="grid grid-cols-1 gap-2">
      <ErrorNotice error={draft.error ?? stop.error} />
      <div className="rounded-3xl border border-line-strong/70 bg-surface shadow-float transition-colors has-[textarea:focus]:border-accent/70">
        {draft.files.length > 0 && (
          <ul aria-label="Attached files" className="flex flex-wrap gap-2 px-3 pt-3">
            {draft.files.map((file, index) => (
              <PendingFile key={index} file={file} onRemove={() => draft.detach(file)} />
            ))}
          </ul>
        )}
        <textarea
          ref={draft.field}
          aria-label="Message"
          placeholder={active ? 'Queue another message' : `Message ${name}`}
          rows={2}
          autoFocus={!touchOnly.matches}
          value={draft.text}
          onChange={(event) => draft.setText(event.target.value)}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
          className="block field-sizing-content max-h-[35dvh] min-h-12 w-full resize-none px-4.5 pt-3.5 pb-1 text-base leading-6 outline-none placeholder:text-muted sm:text-[0.9375rem]"
        />
        <div className="flex items-center gap-1 p-2.5 pt-1">
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ target }) => {
              draft.attach([...(target.files ?? [])]);
              target.value = '';
            }}
          />
          <IconButton
            label="Attach files"
            icon={Paperclip}
            className="rounded-full"
            onClick={() => picker.current?.click()}
          />
          <div className="flex min-w-0 grow flex-wrap items-center gap-1">
            <Widgets of={CONTROLS} props={{ conversationId }} pending={UNSEEN} />
          </div>
          {active && (
            <IconButton
              label="Stop"
              icon={Square}
              variant="secondary"
              className="size-9 rounded-full [&_.lucide-square]:size-3 [&_.lucide-square]:fill-current"
              busy={stop.isPending}
              onClick={() => {
                stop.mutate(active.id);
                if (!touchOnly.matches) draft.field.current?.focus();
              }}
            />
          )}
          <IconButton
            label="Send"
            icon={ArrowUp}
            variant="primary"
            className="size-9 rounded-full"
            busy={draft.sending}
            disabled={draft.empty}
            onClick={draft.send}
          />
        </div>
      </div>
    </div>
  );
}
