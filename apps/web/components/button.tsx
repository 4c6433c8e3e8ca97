import { LoaderCircle, type LucideIcon } from 'lucide-react';
import { Slot } from 'radix-ui';
import type { ComponentProps, ReactNode } from 'react';
import { cn } from './cn.ts';

const VARIANTS = {
  primary: 'bg-accent text-on-accent shadow-card hover:bg-accent/90',
  secondary: 'border border-line-strong/70 bg-surface text-ink shadow-card hover:bg-sunken',
  ghost: 'text-muted hover:bg-hover hover:text-ink',
  danger: 'border border-danger/30 bg-danger-soft text-danger hover:border-danger/60',
};
const SIZES = { sm: 'h-8 gap-1.5 px-2.5 text-[0.8125rem]', md: 'h-9.5 gap-2 px-3.5' };

export interface ButtonProps extends ComponentProps<'button'> {
  variant?: keyof typeof VARIANTS;
  size?: keyof typeof SIZES;
  icon?: LucideIcon;
  /** Shows progress and ignores clicks, without losing the keyboard's focus. */
  busy?: boolean;
  /** Styles the only child, such as a link, as the button. */
  asChild?: boolean;
}

export function Button({
  variant = 'secondary',
  size = 'md',
  icon: Icon,
  busy,
  asChild,
  className,
  children,
  onClick,
  ...props
}: ButtonProps): ReactNode {
  const Root = asChild ? Slot.Root : 'button';
  return (
    <Root
      type={asChild ? undefined : 'button'}
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      className={cn(
        'inline-flex shrink-0 items-center justify-center rounded-lg text-sm font-medium whitespace-nowrap transition-colors disabled:pointer-events-none disabled:opacity-45',
        VARIANTS[variant],
        SIZES[size],
        className,
      )}
      {...props}
    >
      {busy ? <LoaderCircle className="animate-spin" /> : Icon && <Icon />}
      <Slot.Slottable>{children}</Slot.Slottable>
    </Root>
  );
}

export function IconButton({
  label,
  className,
  ...props
}: ButtonProps & { label: string; icon: LucideIcon }): ReactNode {
  return (
    <Button
      variant="ghost"
      size="sm"
      aria-label={label}
      title={label}
      className={cn('w-8 px-0', className)}
      {...props}
    />
  );
}
