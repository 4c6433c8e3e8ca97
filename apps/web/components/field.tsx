import { ChevronDown, Search } from 'lucide-react';
import { type ComponentProps, createContext, type ReactNode, use, useId } from 'react';
import { cn } from './cn.ts';

const FieldContext = createContext<{ id?: string; 'aria-describedby'?: string; 'aria-invalid'?: boolean }>(
  {},
);

/** Labels the one `Input`, `Textarea` or `Select` inside it. */
export function Field(props: {
  label: string;
  hint?: ReactNode;
  error?: string;
  className?: string;
  children: ReactNode;
}): ReactNode {
  const id = useId();
  const note = props.error ?? props.hint;
  const noteId = note ? `${id}-note` : undefined;
  return (
    <div className={cn('grid min-w-0 content-start gap-1.5', props.className)}>
      <label htmlFor={id} className="font-medium">
        {props.label}
      </label>
      <FieldContext value={{ id, 'aria-describedby': noteId, 'aria-invalid': Boolean(props.error) }}>
        {props.children}
      </FieldContext>
      {note && (
        <p id={noteId} className={cn('text-[0.8125rem]', props.error ? 'text-danger' : 'text-muted')}>
          {note}
        </p>
      )}
    </div>
  );
}

// Phones zoom in on a control whose text is under 16 pixels.
const CONTROL =
  'w-full min-w-0 rounded-lg border border-line-strong bg-surface px-3 text-base shadow-card outline-offset-[-1px] placeholder:text-muted disabled:opacity-60 aria-invalid:border-danger sm:text-sm';

export function Input({ className, ...props }: ComponentProps<'input'>): ReactNode {
  return <input {...use(FieldContext)} className={cn(CONTROL, 'h-9.5', className)} {...props} />;
}

export function FileInput({
  onPick,
  ...props
}: ComponentProps<'input'> & { onPick: (file?: File) => void }): ReactNode {
  return (
    <Input
      type="file"
      className="content-center file:mr-3 file:font-medium file:text-accent"
      onChange={({ target }) => onPick(target.files?.[0])}
      {...props}
    />
  );
}

export function Textarea({ className, ...props }: ComponentProps<'textarea'>): ReactNode {
  const classes = cn(CONTROL, 'field-sizing-content max-h-[50dvh] min-h-24 py-2 leading-6', className);
  return <textarea {...use(FieldContext)} className={classes} {...props} />;
}

/** The browser's own list, which suits phones and screen readers best. Its children are `<option>`s. */
export function Select({ className, ...props }: ComponentProps<'select'>): ReactNode {
  return (
    <div className={cn('relative', className)}>
      <select {...use(FieldContext)} className={cn(CONTROL, 'h-9.5 appearance-none pr-9')} {...props} />
      <ChevronDown className="pointer-events-none absolute top-1/2 right-3 -translate-y-1/2 text-muted" />
    </div>
  );
}

/** `present` is among them even if this browser does not know it. */
export function TimeZoneOptions({ present }: { present: string }): ReactNode {
  return [...new Set([present, 'UTC', ...Intl.supportedValuesOf('timeZone')])].sort().map((zone) => (
    <option key={zone} value={zone}>
      {zone.replaceAll('_', ' ')}
    </option>
  ));
}

export function SearchInput({
  label,
  className,
  ...props
}: ComponentProps<'input'> & { label: string }): ReactNode {
  return (
    <div className={cn('relative', className)}>
      <Search className="pointer-events-none absolute top-1/2 left-3 -translate-y-1/2 text-muted" />
      <Input type="search" aria-label={label} placeholder={label} className="pl-9" {...props} />
    </div>
  );
}
