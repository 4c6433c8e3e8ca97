import { Switch as RadixSwitch } from 'radix-ui';
import { type ComponentProps, type ReactNode, useId } from 'react';
import { cn } from './cn.ts';

/** For a setting that applies at once. Give it a `label`, or an `aria-label` in a row that names it. */
export function Switch({
  label,
  hint,
  ...props
}: RadixSwitch.SwitchProps & { label?: string; hint?: ReactNode }): ReactNode {
  const control = (
    <RadixSwitch.Root
      className="h-5.5 w-9.5 shrink-0 rounded-full bg-line-strong p-0.5 transition-colors disabled:opacity-50 data-[state=checked]:bg-accent"
      {...props}
    >
      <RadixSwitch.Thumb className="block size-4.5 rounded-full bg-white shadow-card transition-transform data-[state=checked]:translate-x-4 data-[state=checked]:bg-on-accent" />
    </RadixSwitch.Root>
  );
  if (!label) return control;
  return (
    <label className="flex items-center justify-between gap-6">
      <Caption label={label} hint={hint} />
      {control}
    </label>
  );
}

export function Checkbox({
  label,
  hint,
  className,
  ...props
}: ComponentProps<'input'> & { label: ReactNode; hint?: ReactNode }): ReactNode {
  return (
    <label className={cn('flex items-start gap-2.5', className)}>
      <input type="checkbox" className="mt-0.5 size-4 shrink-0 accent-accent" {...props} />
      <Caption label={label} hint={hint} />
    </label>
  );
}

interface ChoiceProps<Value extends string> {
  label: string;
  value: Value | undefined;
  onChange: (value: Value) => void;
  options: readonly { value: Value; label: string; hint?: ReactNode; icon?: ReactNode }[];
  disabled?: boolean;
  className?: string;
}

const RADIO = 'absolute inset-0 size-full cursor-pointer appearance-none rounded-[inherit]';

/** One of a few short options, such as allow, ask or block. */
export function Segmented<Value extends string>(props: ChoiceProps<Value>): ReactNode {
  return (
    <Radios
      {...props}
      className={cn('inline-flex w-fit shrink-0 rounded-lg bg-hover p-0.5', props.className)}
      optionClass="flex h-7.5 items-center gap-1.5 rounded-md px-3 text-[0.8125rem] text-muted has-checked:bg-surface has-checked:text-ink has-checked:ring has-checked:ring-line-strong"
    />
  );
}

/** One of a few options that each need a sentence. */
export function ChoiceCards<Value extends string>(props: ChoiceProps<Value>): ReactNode {
  return (
    <Radios
      {...props}
      className={cn('grid gap-2.5 sm:grid-cols-2', props.className)}
      optionClass="flex items-start gap-3 rounded-xl border bg-surface p-3.5 shadow-card transition-colors hover:border-line-strong has-checked:border-accent has-checked:bg-accent-soft"
    />
  );
}

function Radios<Value extends string>(props: ChoiceProps<Value> & { optionClass: string }): ReactNode {
  const name = useId();
  return (
    <div role="radiogroup" aria-label={props.label} className={props.className}>
      {props.options.map((option) => (
        <label key={option.value} className={cn('relative has-disabled:opacity-60', props.optionClass)}>
          <input
            type="radio"
            name={name}
            className={RADIO}
            disabled={props.disabled}
            checked={option.value === props.value}
            onChange={() => props.onChange(option.value)}
          />
          {option.icon}
          <Caption label={option.label} hint={option.hint} />
        </label>
      ))}
    </div>
  );
}

function Caption({ label, hint }: { label: ReactNode; hint?: ReactNode }): ReactNode {
  return (
    <span className="grid min-w-0 gap-0.5">
      <span className="font-medium">{label}</span>
      {hint && <span className="text-[0.8125rem] text-muted">{hint}</span>}
    </span>
  );
}
