import { type FunctionComponent, type ReactNode, use, useEffect, useState } from 'react';
import { ErrorBoundary } from 'react-error-boundary';
import { ErrorNotice, Skeleton } from '../components/index.ts';
import type { Feature, Placed, Widget } from '../core/feature.ts';
import { BotContext, useMe, useWorkspace } from '../core/session.ts';

export const features = Object.values(
  import.meta.glob<Feature>('../features/*/feature.tsx', { eager: true, import: 'default' }),
);

type Slot = {
  [Name in keyof Feature]-?: Required<Feature>[Name] extends Placed[] ? Name : never;
}[keyof Feature];

/** What all the features put in a slot, in order. */
export function contentsOf<Name extends Slot>(slot: Name): Required<Feature>[Name] {
  const contents = features.flatMap((feature): Placed[] => feature[slot] ?? []);
  return contents.sort((a, b) => a.order - b.order) as Required<Feature>[Name];
}

export function useVisible<Item extends Placed>(items: Item[]): Item[] {
  const viewer = { me: useMe(), workspace: useWorkspace(), bot: use(BotContext) };
  return items.filter((item) => item.when?.(viewer) ?? true);
}

/** For what is too small to need a skeleton. */
export const UNSEEN = <span hidden aria-busy />;

export function Widgets<Props extends object>({
  of,
  props,
  pending,
}: {
  of: Widget<Props>[];
  props: Props;
  pending?: ReactNode;
}): ReactNode {
  return useVisible(of).map((widget) => (
    <Contained key={of.indexOf(widget)} component={widget.component} props={props} pending={pending} />
  ));
}

/** One feature's slow or broken component leaves the rest of the page working. */
export function Contained<Props extends object>({
  component: Component,
  props,
  pending = <Skeleton rows={2} />,
}: {
  /** One from `lazy` has `preload` until it has loaded. */
  component: FunctionComponent<Props> & { preload?: () => Promise<void> };
  props: Props;
  pending?: ReactNode;
}): ReactNode {
  // Not with Suspense, which holds back what has loaded for up to 300 ms.
  const [isSettled, setSettled] = useState(!Component.preload);
  useEffect(() => {
    if (!isSettled) void Promise.resolve(Component.preload?.()).then(() => setSettled(true));
  }, [Component, isSettled]);
  return (
    <ErrorBoundary FallbackComponent={Broken}>{isSettled ? <Component {...props} /> : pending}</ErrorBoundary>
  );
}

const Broken = ({ error }: { error: unknown }): ReactNode => <ErrorNotice error={error} />;
