import { type RefObject, useMemo, useRef, useState } from 'react';

const NEAR_THE_END = 24;

export interface AutoScroll {
  pane: RefObject<HTMLElement | null>;
  /** Call it after each scroll. */
  measure: () => void;
  /** Call it after the pane or its content has changed size. */
  keepUp: () => void;
  toEnd: () => void;
}

/** Keeps the end in view until the reader scrolls up. */
export function useAutoScroll(): [scroll: AutoScroll, following: boolean] {
  const pane = useRef<HTMLElement>(null);
  const [following, setFollowing] = useState(true);
  const scroll = useMemo(() => {
    let place = { following: true, top: 0, height: 0 };
    function measure(): void {
      if (!pane.current) return;
      const { scrollTop: top, scrollHeight: height, clientHeight } = pane.current;
      // Rows above that turn out shorter than estimated move the top too.
      const movedUp = top < place.top + Math.min(0, height - place.height) - 1;
      const atEnd = height - top - clientHeight < NEAR_THE_END;
      place = { top, height, following: atEnd || (place.following && !movedUp) };
      setFollowing(place.following);
    }
    function toEnd(): void {
      pane.current?.scrollTo({ top: pane.current.scrollHeight });
      measure();
    }
    function keepUp(): void {
      // A scroll's event can come after the next growth, which must not undo it.
      measure();
      if (place.following) toEnd();
    }
    return { pane, measure, keepUp, toEnd };
  }, []);
  return [scroll, following];
}
