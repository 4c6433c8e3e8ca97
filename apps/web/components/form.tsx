import { useMutation } from '@tanstack/react-query';
import { createContext, type ReactNode, use, useEffect, useRef } from 'react';
import { Button, type ButtonProps } from './button.tsx';
import { cn } from './cn.ts';
import { ErrorNotice } from './notice.tsx';

export interface FormValues {
  /** The text of the control with this `name`, or '' if there is none. */
  text(name: string): string;
  /** The values of the ticked checkboxes with this `name`. */
  all(name: string): string[];
  reset(): void;
}

const Submission = createContext<{ isPending: boolean; error: unknown }>({ isPending: false, error: null });

/** Runs `onSubmit` once at a time. Its `Submit` shows the progress, and the error if it throws. */
export function Form(props: {
  onSubmit: (values: FormValues) => Promise<unknown>;
  className?: string;
  children: ReactNode;
}): ReactNode {
  const submission = useMutation({ mutationFn: (values: FormValues) => props.onSubmit(values) });
  return (
    <form
      className={cn('grid grid-cols-1 gap-4', props.className)}
      onSubmit={(event) => {
        event.preventDefault();
        // React passes events from a dialog up to the form that opened it.
        event.stopPropagation();
        if (!submission.isPending) submission.mutate(valuesOf(event.currentTarget));
      }}
    >
      <Submission value={submission}>{props.children}</Submission>
    </form>
  );
}

/** The last row of a `Form`. `beside` holds further buttons, such as Cancel. */
export function Submit({ beside, ...props }: ButtonProps & { beside?: ReactNode }): ReactNode {
  const { isPending, error } = use(Submission);
  const row = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (error) row.current?.scrollIntoView({ block: 'nearest' });
  }, [error]);
  return (
    <>
      <ErrorNotice error={error} className="col-span-full" />
      <div ref={row} className="col-span-full flex flex-wrap justify-end gap-2 pt-1">
        {beside}
        <Button type="submit" variant="primary" busy={isPending} {...props} />
      </div>
    </>
  );
}

function valuesOf(form: HTMLFormElement): FormValues {
  const data = new FormData(form);
  const all = (name: string): string[] => data.getAll(name).filter((value) => typeof value === 'string');
  return { all, text: (name) => all(name)[0] ?? '', reset: () => form.reset() };
}
