import { LoaderCircle } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button } from './button.tsx';
import { cn } from './cn.ts';
import { ErrorNotice } from './notice.tsx';

export function Skeleton({ rows = 3, className }: { rows?: number; className?: string }): ReactNode {
  return (
    <div role="status" aria-busy aria-label="Loading" className="grid gap-2">
      {Array.from({ length: rows }, (_, row) => (
        <div key={row} className={cn('h-14 animate-pulse rounded-xl bg-hover', className)} />
      ))}
    </div>
  );
}

export function Spinner({ children }: { children: ReactNode }): ReactNode {
  return (
    <span role="status" className="inline-flex items-center gap-2 text-muted">
      <LoaderCircle className="animate-spin" />
      {children}
    </span>
  );
}

/** A query's data once it is there: until then a skeleton, or the error with a retry. */
export function Loaded<Data>(props: {
  query: { data: Data | undefined; error: unknown; isFetching: boolean; refetch(): unknown };
  skeleton?: ReactNode;
  children: (data: Data) => ReactNode;
}): ReactNode {
  const { query } = props;
  if (query.data !== undefined) return props.children(query.data);
  if (!query.error) return props.skeleton === undefined ? <Skeleton /> : props.skeleton;
  const retry = (
    <Button size="sm" busy={query.isFetching} onClick={() => query.refetch()}>
      Try again
    </Button>
  );
  return <ErrorNotice error={query.error} action={retry} />;
}

/** For a long list that is all at hand: it draws `step` items, and as many more on each click. */
export function Gradually<Item>(props: {
  items: readonly Item[];
  step: number;
  children: (shown: Item[]) => ReactNode;
}): ReactNode {
  const [count, setCount] = useState(props.step);
  const left = props.items.length - count;
  return (
    <>
      {props.children(props.items.slice(0, count))}
      {left > 0 && (
        <Button
          variant="ghost"
          size="sm"
          className="justify-self-center"
          onClick={() => setCount(count + props.step)}
        >
          Show more ({left})
        </Button>
      )}
    </>
  );
}

export function LoadMore({
  query,
  children = 'Show more',
}: {
  query: { hasNextPage: boolean; isFetchingNextPage: boolean; error: unknown; fetchNextPage(): unknown };
  children?: ReactNode;
}): ReactNode {
  if (!query.hasNextPage) return null;
  return (
    <div className="grid justify-items-center gap-2">
      <ErrorNotice error={query.error} />
      <Button variant="ghost" size="sm" busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
        {children}
      </Button>
    </div>
  );
}
