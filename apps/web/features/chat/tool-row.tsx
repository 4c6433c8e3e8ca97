import {
  BookOpen,
  CalendarClock,
  ChevronRight,
  FileText,
  Globe,
  Image,
  type LucideIcon,
  SquareTerminal,
  Wrench,
} from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Run, ToolPart } from '#contracts/conversations';
import { actionOf } from '#contracts/tool-words';
import { capitalised, cn, CodeBlock, Status, type Tone } from '../../components/index.ts';
import { Contained, features } from '../../shell/slots.tsx';
import { AppMark } from '../connections/status.tsx';
import { gistOf, readable } from './tool-text.ts';

const ACTIONS = new Map(features.flatMap((feature) => Object.entries(feature.toolActions ?? {})));

const STATES: Record<ToolPart['state'], [Tone, string]> = {
  running: ['info', 'Running'],
  waiting: ['warn', 'Needs you'],
  succeeded: ['ok', 'Done'],
  failed: ['danger', 'Failed'],
  denied: ['neutral', 'Denied'],
  cancelled: ['neutral', 'Cancelled'],
  unknown: ['warn', 'Outcome unknown'],
};

const ICONS: [RegExp, LucideIcon][] = [
  [/terminal|process|code/, SquareTerminal],
  [/file|patch/, FileText],
  [/web|browser/, Globe],
  [/memory|skill|session/, BookOpen],
  [/cronjob/, CalendarClock],
  [/image|vision/, Image],
];

export function ToolRow({ part, run }: { part: ToolPart; run: Run }): ReactNode {
  const [open, setOpen] = useState(false);
  const [tone, state] = STATES[part.state];
  const Icon = ICONS.find(([names]) => names.test(part.name))?.[1] ?? Wrench;
  const action = ACTIONS.get(part.errorCode ?? '');
  return (
    <div className="rounded-xl border bg-surface">
      <button
        aria-expanded={open}
        className="flex h-9.5 w-full items-center gap-2 rounded-xl px-3 text-left text-[0.8125rem] hover:bg-hover"
        onClick={() => setOpen(!open)}
      >
        {part.connection ? <AppMark id={part.connection.id} /> : <Icon className="text-muted" />}
        <span className="truncate font-medium">
          {part.connection && `${part.connection.name} · `}
          {capitalised(actionOf(part.name, part.connection?.name))}
        </span>
        <span className="min-w-0 flex-1 truncate text-muted">{gistOf(part.input)}</span>
        <Status tone={tone}>{state}</Status>
        <ChevronRight className={cn('text-muted transition-transform', open && 'rotate-90')} />
      </button>
      {open && (
        <div className="grid grid-cols-1 gap-2 border-t p-2 [&_pre]:wrap-anywhere [&_pre]:whitespace-pre-wrap">
          <CodeBlock label={`Input to ${part.name}`}>{readable(part.input)}</CodeBlock>
          {part.output && <CodeBlock label="Output">{readable(part.output)}</CodeBlock>}
        </div>
      )}
      {action && (
        <div className="border-t p-3 empty:hidden">
          <Contained component={action} props={{ part, run }} />
        </div>
      )}
    </div>
  );
}
