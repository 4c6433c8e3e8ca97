import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { describeSubject, type SubjectOf, visible } from '#contracts/approvals';
import { capitalised, cn } from '../../components/index.ts';
import { fieldsOf, textOf } from '../chat/tool-text.ts';

/** Every argument in full, laid out for reading, with the exact call one click away. */
export function CallDetails({ subject }: { subject: SubjectOf<'tool'> }): ReactNode {
  const fields = fieldsOf(subject.arguments);
  return (
    <div className="divide-y rounded-xl bg-sunken text-[0.8125rem] leading-5.5 wrap-anywhere">
      {fields.length > 0 && (
        <dl className="grid grid-cols-[fit-content(33%)_minmax(0,1fr)] gap-x-5 gap-y-1.5 px-3.5 py-2.5">
          {fields.map(([name, value]) => (
            <div key={name} className="contents">
              <dt className="text-muted">{capitalised(visible(name).replaceAll('_', ' '))}</dt>
              <dd>
                <Value value={value} />
              </dd>
            </div>
          ))}
        </dl>
      )}
      <details className="group/call">
        <summary className="flex list-none items-center gap-1 rounded-xl px-2.5 py-1.5 text-xs text-muted hover:text-ink">
          <ChevronRight className="size-3.5 transition-transform group-open/call:rotate-90" />
          Exact call
        </summary>
        <pre className="px-3.5 pb-2.5 whitespace-pre-wrap">
          {visible(subject.tool)} {describeSubject(subject)}
        </pre>
      </details>
    </div>
  );
}

function Value({ value }: { value: unknown }): ReactNode {
  const isTexts = Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === 'string');
  if (!isTexts) {
    return (
      <p className={cn('whitespace-pre-wrap', typeof value !== 'string' && 'font-mono')}>
        {visible(textOf(value))}
      </p>
    );
  }
  return (
    <ul className="flex flex-wrap gap-1">
      {value.map((text, index) => (
        <li key={index} className="rounded-md border bg-surface px-1.5 whitespace-pre-wrap">
          {visible(text)}
        </li>
      ))}
    </ul>
  );
}
