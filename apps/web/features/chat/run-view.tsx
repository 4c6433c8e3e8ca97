import { Clock, FlaskConical, RotateCcw } from 'lucide-react';
import { memo, type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import { isFinal, type Part, type Run } from '#contracts/conversations';
import { replyOf } from '#contracts/transcript';
import {
  Badge,
  BotAvatar,
  Button,
  CopyButton,
  ErrorNotice,
  Notice,
  RelativeTime,
} from '../../components/index.ts';
import { Markdown } from '../../components/markdown.tsx';
import { useAction, useBot, useMe, useWorkspace } from '../../core/index.ts';
import { Contained, features } from '../../shell/slots.tsx';
import { AttachmentView } from './attachments.tsx';
import { sendAgain, stopRun } from './requests.ts';
import { ToolRow } from './tool-row.tsx';

const CHARACTERS_PER_MS_OF_PAUSE = 100;
const APPROVAL = features.find((feature) => feature.approvalPart)?.approvalPart;

interface RunProps {
  run: Run;
  /** The bot is working on it, or is about to. */
  active: boolean;
  last: boolean;
  onRetried: (run: Run) => void;
}

/** Memoised, so that a streaming reply redraws only itself however long the conversation is. */
export const RunView = memo(function RunView(props: RunProps): ReactNode {
  const { run, active } = props;
  const bot = useBot();
  return (
    <article data-status={run.status} className="group grid grid-cols-1 gap-5">
      <Message run={run} />
      {run.status === 'queued' && !active ? (
        <Queued run={run} />
      ) : (
        <div className="flex gap-3.5">
          <BotAvatar bot={{ id: bot.id }} className="size-7 max-sm:hidden" />
          <div className="grid min-w-0 grow grid-cols-1 content-start gap-2.5">
            <span className="sr-only">{bot.name}:</span>
            {run.demo && (
              <Badge tone="warn" className="mt-0.5">
                <FlaskConical /> Demo: a scripted reply, not a real model
              </Badge>
            )}
            {run.parts.map((part) => (
              <PartView key={part.id} part={part} run={run} />
            ))}
            {isFinal(run.status) ? <Ending {...props} /> : <Working run={run} />}
          </div>
        </div>
      )}
    </article>
  );
});

function Message({ run }: { run: Run }): ReactNode {
  const ownName = useMe().user.name;
  if (run.origin === 'approval') {
    return (
      <details className="text-[0.8125rem] text-muted">
        <summary className="cursor-pointer text-center">
          Roost told the bot the outcome of its request
        </summary>
        <p className="pt-2 wrap-anywhere whitespace-pre-wrap">{run.text}</p>
      </details>
    );
  }
  const source = [run.authorName !== ownName && run.authorName, run.origin !== 'chat' && `via ${run.origin}`]
    .filter(Boolean)
    .join(' ');
  return (
    <div className="flex flex-col items-end gap-1.5 pl-[12%]">
      <span className={source ? 'text-xs text-muted' : 'sr-only'}>{source || 'You:'}</span>
      <div className="flex max-w-full flex-wrap items-end justify-end gap-2 empty:hidden">
        {run.attachments.map((attachment) => (
          <AttachmentView key={attachment.id} attachment={attachment} />
        ))}
      </div>
      {run.text && (
        <p className="rounded-[1.25rem] rounded-br-md bg-accent-soft px-4 py-2.5 text-[0.9375rem] leading-6 wrap-anywhere whitespace-pre-wrap">
          {run.text}
        </p>
      )}
    </div>
  );
}

function PartView({ part, run }: { part: Part; run: Run }): ReactNode {
  switch (part.type) {
    case 'text':
      return <StreamedText text={part.text} isComplete={isFinal(run.status)} />;
    case 'tool':
      return <ToolRow part={part} run={run} />;
    case 'file':
      return <AttachmentView attachment={part.attachment} />;
    case 'notice':
      return <Notice className="whitespace-pre-wrap">{part.text}</Notice>;
    case 'approval':
      return APPROVAL && <Contained component={APPROVAL} props={{ approvalId: part.approvalId, run }} />;
  }
}

/** Each drawing parses all of it, so a longer reply is drawn less often and never holds up typing for long. */
function StreamedText({ text, isComplete }: { text: string; isComplete: boolean }): ReactNode {
  const [drawn, setDrawn] = useState(text);
  const catchUp = useEffectEvent(() => setDrawn(text));
  const isBehind = drawn !== text;
  useEffect(() => {
    if (!isBehind) return;
    const timer = setTimeout(catchUp, drawn.length / CHARACTERS_PER_MS_OF_PAUSE);
    return () => clearTimeout(timer);
  }, [isBehind, drawn]);
  return <Markdown>{isComplete ? text : drawn}</Markdown>;
}

function Working({ run }: { run: Run }): ReactNode {
  const isHeld = run.parts.some((part) => part.type === 'tool' && part.state === 'waiting');
  return (
    <p className="flex h-7 items-center gap-1 text-muted">
      {[0, 200, 400].map((delay) => (
        <span
          key={delay}
          className="size-1.5 animate-pulse rounded-full bg-accent"
          style={{ animationDelay: `${delay}ms` }}
        />
      ))}
      <span className="pl-1.5">{isHeld ? 'Waiting for an answer' : 'Working'}</span>
    </p>
  );
}

function Queued({ run }: { run: Run }): ReactNode {
  const workspaceId = useWorkspace().id;
  const cancel = useAction(() => stopRun(workspaceId, run.id));
  return (
    <div className="-mt-4 flex flex-wrap items-center justify-end gap-1.5 text-[0.8125rem] text-muted">
      <ErrorNotice error={cancel.error} />
      <Clock className="size-3.5" /> Queued
      <Button variant="ghost" size="sm" busy={cancel.isPending} onClick={() => cancel.mutate()}>
        Cancel
      </Button>
    </div>
  );
}

const ENDINGS = {
  failed: { tone: 'danger', word: 'Failed' },
  interrupted: { tone: 'warn', word: 'Interrupted' },
  cancelled: { tone: 'neutral', word: 'Stopped' },
} as const;

function Ending({ run, last, onRetried }: RunProps): ReactNode {
  const workspaceId = useWorkspace().id;
  const retry = useAction(() => sendAgain(workspaceId, run).then(onRetried));
  const ending = run.status in ENDINGS ? ENDINGS[run.status as keyof typeof ENDINGS] : undefined;
  const reply = replyOf(run);
  const retryButton = last && (
    <Button size="sm" icon={RotateCcw} busy={retry.isPending} onClick={() => retry.mutate()}>
      Retry
    </Button>
  );
  return (
    <>
      {ending && (
        <Notice
          tone={ending.tone}
          title={
            run.status === 'cancelled'
              ? (run.reason?.message ?? ending.word)
              : `${ending.word}: ${run.reason?.message}`
          }
          action={retryButton}
        >
          {run.reason?.fix}
        </Notice>
      )}
      <ErrorNotice error={retry.error} />
      {run.status === 'succeeded' && run.parts.length === 0 && (
        <p className="leading-7 text-muted">Finished without a reply.</p>
      )}
      <div
        className={`-mt-1.5 -ml-2 flex h-8 items-center gap-0.5 text-xs text-muted ${last ? '' : 'group-focus-within:opacity-100 group-hover:opacity-100 pointer-fine:opacity-0'}`}
      >
        {reply && <CopyButton label="Copy the reply" text={reply} />}
        <span className="px-2">
          <RelativeTime time={run.finishedAt ?? run.createdAt} />
        </span>
      </div>
    </>
  );
}
