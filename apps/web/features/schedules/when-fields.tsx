import { type ReactNode, useState } from 'react';
import { formatInZone, type Schedule, WHEN_EXAMPLES } from '#contracts/schedules';
import type { RoostError } from '#errors';
import { Field, Input, Select, TimeZoneOptions } from '../../components/index.ts';
import { api, useBot, useBotPath, useDebounced, useWorkspaceQuery } from '../../core/index.ts';
import { OF_BOT } from './schedule-parts.tsx';

/** The server reads the words, so the preview is exactly what will happen. */
export function WhenFields({
  schedule,
  suggested = '',
}: {
  suggested?: string;
  schedule?: Schedule;
}): ReactNode {
  const path = useBotPath();
  const firstZone = useBot().timeZone;
  const [typed, setTyped] = useState(schedule?.when ?? suggested);
  const [timeZone, setTimeZone] = useState(schedule?.timeZone ?? firstZone);
  const when = useDebounced(typed.trim());
  const preview = useWorkspaceQuery(
    ['schedule-preview', path.botId, when, timeZone],
    () => api.GET(`${OF_BOT}/preview`, { params: { path, query: { when, timeZone } } }),
    { enabled: when !== '' },
  );
  const refusal = preview.error as RoostError | null;
  return (
    <>
      <div className="grid gap-4 sm:grid-cols-[2fr_1fr]">
        <Field
          label="When"
          hint={`Such as ${WHEN_EXAMPLES}.`}
          error={refusal ? `${refusal.message} ${refusal.fix}` : undefined}
        >
          <Input
            name="when"
            required
            autoComplete="off"
            maxLength={200}
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
        </Field>
        <Field label="Time zone">
          <Select name="timeZone" value={timeZone} onChange={(event) => setTimeZone(event.target.value)}>
            <TimeZoneOptions present={timeZone} />
          </Select>
        </Field>
      </div>
      <div role="status" className="rounded-xl bg-hover px-3.5 py-3 empty:hidden">
        {preview.data && (
          <>
            <p className="font-medium">{preview.data.description}</p>
            <ol aria-label="Next runs" className="mt-1 text-[0.8125rem] text-muted tabular-nums">
              {preview.data.nextRuns.slice(0, 3).map((time) => (
                <li key={time}>{formatInZone(time, timeZone)}</li>
              ))}
            </ol>
          </>
        )}
      </div>
    </>
  );
}
