import { memo, type ReactElement, type ReactNode, useEffect, useRef, useState } from 'react';
import { Virtualizer, type VirtualizerHandle } from 'virtua';
import { isFinal, type Run } from '#contracts/conversations';
import { cn, Skeleton } from '../../components/index.ts';
import { RunView } from './run-view.tsx';
import type { AutoScroll } from './use-auto-scroll.ts';

export const COLUMN = 'mx-auto w-full max-w-3xl px-4 sm:px-6';
/** These stay in the page wherever the reader is, for screen readers and the browser's search. */
const KEPT_LATEST = 20;
/** So do the last ones that were used, which may hold the focus, an open row or a half-written answer. */
const KEPT_USED = 10;
const FETCH_AHEAD = 30;
const USUAL_HEIGHT = 200;

interface RunListProps {
  runs: readonly Run[] | undefined;
  scroll: AutoScroll;
  /** Missing once the first message is there. */
  loadEarlier: (() => void) | undefined;
  onRetried: (run: Run) => void;
}

/** The whole conversation scrolls, but only the runs near the reader are drawn, and earlier ones are fetched as they come near. */
export const RunList = memo(function RunList({ runs, ...props }: RunListProps): ReactNode {
  return (
    <section
      ref={props.scroll.pane}
      aria-label="Messages"
      tabIndex={0}
      className="relative grow overflow-y-auto bg-canvas -outline-offset-2"
    >
      {runs ? <Window runs={runs} {...props} /> : <Unfetched />}
    </section>
  );
});

/** Runs are numbered from 1 without gaps, so each has its place before it is fetched, and nothing ever shifts. */
function Window({
  runs,
  scroll,
  loadEarlier,
  onRetried,
}: RunListProps & { runs: readonly Run[] }): ReactNode {
  const list = useRef<VirtualizerHandle>(null);
  const [used, setUsed] = useState<number[]>([]);
  const keep = (place: number): void =>
    setUsed((places) =>
      places[0] === place ? places : [...new Set([place, ...places])].slice(0, KEPT_USED),
    );
  const byPlace = new Map(runs.map((run) => [placeOf(run), run]));
  const active = runs.find((run) => !isFinal(run.status));

  const topPlace = useRef(Infinity);
  function fetchAhead(): void {
    if (runs[0] && topPlace.current < placeOf(runs[0]) + FETCH_AHEAD) loadEarlier?.();
  }
  useEffect(fetchAhead);
  function onScroll(offset: number): void {
    scroll.measure();
    topPlace.current = list.current!.findItemIndex(offset);
    fetchAhead();
  }

  function row(_: unknown, place: number): ReactElement {
    const run = byPlace.get(place);
    if (!run) return <Unfetched key={place} />;
    return (
      // The list turns the pointer off while it scrolls, as it does all through a streaming reply.
      <div
        key={place}
        className={cn(COLUMN, 'pointer-events-auto pb-6', place === 0 && 'pt-8')}
        onFocus={() => keep(place)}
        onPointerDown={() => keep(place)}
      >
        <RunView run={run} active={run === active} last={run === runs.at(-1)} onRetried={onRetried} />
      </div>
    );
  }
  return (
    <Virtualizer
      ref={list}
      data={{ length: runs.at(-1)?.seq ?? 0 }}
      keepMounted={[...runs.slice(-KEPT_LATEST).map(placeOf), ...used]}
      itemSize={USUAL_HEIGHT}
      bufferSize={4 * USUAL_HEIGHT}
      onScroll={onScroll}
      onResize={scroll.keepUp}
    >
      {row}
    </Virtualizer>
  );
}

const placeOf = (run: Run): number => run.seq - 1;

function Unfetched(): ReactNode {
  return (
    <div className={cn(COLUMN, 'grid content-center gap-5')} style={{ height: USUAL_HEIGHT }}>
      <Skeleton rows={1} className="ml-auto h-11 w-1/3 rounded-[1.25rem]" />
      <Skeleton rows={3} className="h-4 last:w-2/3" />
    </div>
  );
}
