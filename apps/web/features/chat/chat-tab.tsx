import { ArrowDown } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { templateOf } from '#contracts/bot-templates';
import { isFinal, type Run } from '#contracts/conversations';
import { BotAvatar, Button, ErrorNotice, IconButton, PageTitle, Spinner } from '../../components/index.ts';
import { useBot, useGo, useParam } from '../../core/index.ts';
import { TemplateSteps } from '../bots/template-steps.tsx';
import { useBotModel } from '../models/model-api.ts';
import { Composer } from './composer.tsx';
import { DropZone } from './drop-zone.tsx';
import { COLUMN, RunList } from './run-list.tsx';
import { useAutoScroll } from './use-auto-scroll.ts';
import { useDraft } from './use-draft.ts';
import { useTranscript } from './use-transcript.ts';

/** What the demo model's script can answer. */
const DEMO_STARTERS = ['What is on my calendar?', 'Which tasks are open?', 'Is there new mail?'];

export function NewChat(): ReactNode {
  const bot = useBot();
  const go = useGo();
  const draft = useDraft(undefined, (run) => go(`/bots/${bot.id}/c/${run.conversationId}`));
  const template = templateOf(bot);
  const starters = useBotModel()?.demo ? DEMO_STARTERS : template.starters;
  return (
    <DropZone onFiles={draft.attach} className="overflow-y-auto">
      <div className={`${COLUMN} my-auto grid grid-cols-1 gap-6 pt-8 pb-[12dvh]`}>
        <div className="grid justify-items-center gap-3 text-center">
          <BotAvatar bot={{ id: bot.id }} className="size-16" />
          <h2 className="font-display text-3xl font-medium tracking-tight">What shall we do?</h2>
        </div>
        <Composer draft={draft} />
        <div className="flex flex-wrap justify-center gap-2">
          {starters.map((starter) => (
            <Button
              key={starter}
              size="sm"
              className="rounded-full bg-transparent px-3.5 font-normal text-muted shadow-none"
              onClick={() => {
                draft.setText(starter);
                draft.field.current?.focus();
              }}
            >
              {starter}
            </Button>
          ))}
        </div>
        {bot.mine && template.apps.length > 0 && <TemplateSteps template={template} />}
      </div>
    </DropZone>
  );
}

export function OpenChat(): ReactNode {
  const conversationId = useParam('conversationId');
  const transcript = useTranscript(conversationId);
  const { runs, earlier, stream, add } = transcript;
  const [scroll, following] = useAutoScroll();
  const draft = useDraft(conversationId, (run) => {
    add(run);
    scroll.toEnd();
  });
  const active = runs?.find((run) => !isFinal(run.status));

  return (
    <DropZone onFiles={draft.attach}>
      {transcript.title && <PageTitle>{transcript.title}</PageTitle>}
      {!runs && stream.error ? (
        <div className="grow" />
      ) : (
        <RunList runs={runs} scroll={scroll} loadEarlier={earlier.load} onRetried={add} />
      )}
      <div className={`${COLUMN} relative grid grid-cols-1 gap-2 pb-3 sm:pb-5`}>
        <div className="pointer-events-none absolute inset-x-0 -top-6 h-6 bg-linear-to-t from-canvas" />
        {!following && (
          <IconButton
            label="Go to the latest message"
            icon={ArrowDown}
            variant="secondary"
            className="absolute -top-11 left-1/2 -translate-x-1/2 rounded-full shadow-float"
            onClick={scroll.toEnd}
          />
        )}
        <ErrorNotice
          error={earlier.error}
          action={
            <Button size="sm" onClick={earlier.retry}>
              Try again
            </Button>
          }
        />
        {stream.reconnecting && <Spinner>Reconnecting to Roost…</Spinner>}
        {stream.error ? (
          <ErrorNotice error={stream.error} />
        ) : (
          <Composer draft={draft} conversationId={conversationId} active={active} />
        )}
      </div>
      <Announcement active={active} />
    </DropZone>
  );
}

/** Screen readers hear that a reply has ended, rather than each word of it as it streams. */
function Announcement({ active }: { active: Run | undefined }): ReactNode {
  const [watched, setWatched] = useState(false);
  if (active && !watched) setWatched(true);
  const { name } = useBot();
  return (
    <p role="status" className="sr-only">
      {watched && `${name} ${active ? 'is working' : 'has finished'}`}
    </p>
  );
}
