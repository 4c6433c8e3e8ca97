import { type RefObject, useLayoutEffect, useRef, useState } from 'react';

const NEAR_THE_END = 24;

interface AutoScroll {
  pane: RefObject<HTMLElement | null>;
  content: RefObject<HTMLDivElement | null>;
  following: boolean;
  toEnd: () => void;
}

/** Keeps the end in view until the reader scrolls up, and their place when `firstId` shows that rows were added above. */
export function useAutoScroll(firstId: string | undefined): AutoScroll {
  const pane = useRef<HTMLElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const place = useRef({ following: true, top: 0, fromEnd: 0 });
  const [following, setFollowing] = useState(true);

  useLayoutEffect(() => {
    const element = pane.current!;
    function measure(): void {
      const top = element.scrollTop;
      const fromEnd = element.scrollHeight - top;
      const atEnd = fromEnd - element.clientHeight < NEAR_THE_END;
      place.current = {
        top,
        fromEnd,
        following: atEnd || (place.current.following && top >= place.current.top),
      };
      setFollowing(place.current.following);
    }
    const growth = new ResizeObserver(() => {
      // A scroll's event can come after the next growth, which must not undo it.
      measure();
      if (place.current.following) element.scrollTop = element.scrollHeight;
      measure();
    });
    growth.observe(element);
    growth.observe(content.current!);
    element.addEventListener('scroll', measure, { passive: true });
    return () => {
      growth.disconnect();
      element.removeEventListener('scroll', measure);
    };
  }, []);

  useLayoutEffect(() => {
    const element = pane.current!;
    if (!place.current.following) element.scrollTop = element.scrollHeight - place.current.fromEnd;
  }, [firstId]);

  return {
    pane,
    content,
    following,
    toEnd: () => pane.current?.scrollTo({ top: pane.current.scrollHeight }),
  };
}
