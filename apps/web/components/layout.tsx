import type { ComponentProps, ReactNode } from 'react';
import { cn } from './cn.ts';

/** The scrolling column of a route. Tabs are already inside one. */
export function Page({ wide, children }: { wide?: boolean; children: ReactNode }): ReactNode {
  return (
    <div className="relative min-h-0 grow overflow-y-auto">
      <div
        className={cn(
          'mx-auto grid grid-cols-1 gap-8 px-4 pt-6 pb-16 sm:px-8 sm:pt-10',
          wide ? 'max-w-6xl' : 'max-w-4xl',
        )}
      >
        {children}
      </div>
    </div>
  );
}

interface HeadingProps {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
}

/** Also names the browser's tab. */
export function PageHeader({ title, description, actions }: HeadingProps): ReactNode {
  return (
    <header className="flex flex-wrap items-end justify-between gap-4">
      <PageTitle>{title}</PageTitle>
      <div className="grid min-w-0 gap-1.5">
        <h1 className="font-display text-3xl font-medium tracking-tight wrap-anywhere">{title}</h1>
        {description && <p className="max-w-prose leading-6 text-muted">{description}</p>}
      </div>
      {actions && <div className="flex flex-wrap gap-2">{actions}</div>}
    </header>
  );
}

export function PageTitle({ children }: { children: string }): ReactNode {
  return <title>{`${children} · Roost`}</title>;
}

export function Section({
  title,
  description,
  actions,
  children,
}: HeadingProps & { children?: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="grid grid-cols-1 content-start gap-3.5">
      <div className={cn('flex flex-wrap justify-between gap-3', description ? 'items-end' : 'items-center')}>
        <div className="grid min-w-0 grow basis-56 gap-1">
          <h2 className="text-base font-semibold tracking-tight">{title}</h2>
          {description && <p className="max-w-2xl text-muted">{description}</p>}
        </div>
        {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

export function Card({ className, ...props }: ComponentProps<'div'>): ReactNode {
  return <div className={cn('rounded-2xl border bg-surface p-5 shadow-card', className)} {...props} />;
}
