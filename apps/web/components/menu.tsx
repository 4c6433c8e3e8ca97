import { Check, Ellipsis, type LucideIcon } from 'lucide-react';
import { DropdownMenu, Popover as RadixPopover } from 'radix-ui';
import type { ReactNode } from 'react';
import { IconButton } from './button.tsx';
import { cn } from './cn.ts';

const PANEL = 'z-50 animate-appear overflow-y-auto rounded-xl border bg-surface shadow-float outline-none';

/** Opens from `trigger`, or from a three-dot button named `label`. */
export function Menu(props: {
  label?: string;
  trigger?: ReactNode;
  align?: 'start' | 'end';
  children: ReactNode;
}): ReactNode {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        {props.trigger ?? <IconButton label={props.label ?? 'More'} icon={Ellipsis} />}
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align={props.align ?? 'end'}
          sideOffset={6}
          collisionPadding={8}
          className={cn(
            PANEL,
            'max-h-[70dvh] max-w-80 min-w-[max(11rem,var(--radix-popper-anchor-width))] p-1',
          )}
        >
          {props.children}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

export function MenuItem({
  icon: Icon,
  danger,
  checked,
  children,
  ...props
}: DropdownMenu.DropdownMenuItemProps & {
  icon?: LucideIcon;
  danger?: boolean;
  checked?: boolean;
}): ReactNode {
  return (
    <DropdownMenu.Item
      {...(checked !== undefined && { role: 'menuitemradio', 'aria-checked': checked })}
      className={cn(
        'flex h-9 cursor-pointer items-center gap-2.5 rounded-lg px-2.5 outline-none data-disabled:opacity-50 data-highlighted:bg-hover',
        danger && 'text-danger',
      )}
      {...props}
    >
      {Icon && <Icon className={cn(!danger && 'text-muted')} />}
      <span className="grow truncate">{children}</span>
      {checked && <Check className="text-accent" />}
    </DropdownMenu.Item>
  );
}

export function MenuSeparator(): ReactNode {
  return <DropdownMenu.Separator className="-mx-1 my-1 border-t" />;
}

/** A floating panel for controls that are not a list of commands. */
export function Popover(props: { label: string; trigger: ReactNode; children: ReactNode }): ReactNode {
  return (
    <RadixPopover.Root>
      <RadixPopover.Trigger asChild>{props.trigger}</RadixPopover.Trigger>
      <RadixPopover.Portal>
        <RadixPopover.Content
          aria-label={props.label}
          align="start"
          sideOffset={6}
          collisionPadding={8}
          className={cn(PANEL, 'grid max-h-[60dvh] w-80 grid-cols-1 gap-3 p-4')}
        >
          {props.children}
        </RadixPopover.Content>
      </RadixPopover.Portal>
    </RadixPopover.Root>
  );
}
