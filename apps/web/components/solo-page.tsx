import type { ReactNode } from 'react';
import { Logo } from './avatar.tsx';
import { cn } from './cn.ts';
import { Card, PageTitle } from './layout.tsx';

/** A page with one job and no sidebar, such as signing in. */
export function SoloPage(props: {
  title: string;
  description?: ReactNode;
  footer?: ReactNode;
  wide?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <main className="relative flex h-full overflow-y-auto bg-radial-[90%_55%_at_50%_0%] from-accent-soft to-transparent px-4 py-10">
      <PageTitle>{props.title}</PageTitle>
      <div
        className={cn('m-auto grid w-full grid-cols-1 gap-6 sm:pb-12', props.wide ? 'max-w-xl' : 'max-w-100')}
      >
        <header className="grid justify-items-center gap-2 text-center wrap-anywhere">
          <Logo className="mb-2 size-13" />
          <h1 className="font-display text-3xl font-medium tracking-tight">{props.title}</h1>
          {props.description && (
            <p className="max-w-md leading-6 text-balance text-muted">{props.description}</p>
          )}
        </header>
        <Card className="grid grid-cols-1 gap-4 p-6 shadow-float">{props.children}</Card>
        {props.footer && <div className="grid gap-2 text-center text-muted">{props.footer}</div>}
      </div>
    </main>
  );
}
