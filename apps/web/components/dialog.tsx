import { X } from 'lucide-react';
import { Dialog as Radix } from 'radix-ui';
import { type ReactNode, useState } from 'react';
import { Button, IconButton } from './button.tsx';
import { cn } from './cn.ts';
import { Form, type FormValues, Submit } from './form.tsx';

export interface DialogProps {
  title: string;
  description?: ReactNode;
  /** The button that opens it. Without one it is open while rendered, and `onClose` must remove it. */
  trigger?: ReactNode;
  onClose?: () => void;
  wide?: boolean;
  children: ReactNode | ((close: () => void) => ReactNode);
}

export function Dialog({ title, description, trigger, onClose, wide, children }: DialogProps): ReactNode {
  const [opened, setOpened] = useState(false);
  const [opener] = useState(() => (trigger ? null : currentOpener()));
  const setOpen = (open: boolean): void => {
    setOpened(open);
    if (!open) onClose?.();
  };
  return (
    <Radix.Root open={opened || !trigger} onOpenChange={setOpen}>
      {trigger && <Radix.Trigger asChild>{trigger}</Radix.Trigger>}
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-40 grid animate-appear grid-cols-1 items-end justify-items-center overflow-y-auto bg-scrim p-2 sm:items-center sm:p-6">
          <Radix.Content
            onCloseAutoFocus={() => opener?.focus()}
            {...(!description && { 'aria-describedby': undefined })}
            className={cn(
              'relative grid w-full grid-cols-1 gap-5 rounded-2xl border bg-surface p-6 shadow-float outline-none',
              wide ? 'max-w-2xl' : 'max-w-md',
            )}
          >
            <div className="grid gap-1.5 wrap-anywhere">
              <Radix.Title className="pr-8 font-display text-xl font-medium">{title}</Radix.Title>
              {description && (
                <Radix.Description className="leading-6 text-muted">{description}</Radix.Description>
              )}
            </div>
            {typeof children === 'function' ? children(() => setOpen(false)) : children}
            <Radix.Close asChild>
              <IconButton label="Close" icon={X} className="absolute top-5 right-4" />
            </Radix.Close>
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

/** Where the keyboard's focus goes back to. A menu's item is gone by then, so for that it is the menu's button. */
function currentOpener(): HTMLElement | null {
  const focused = document.activeElement as HTMLElement | null;
  const menuButtonId = focused?.closest('[role=menu]')?.getAttribute('aria-labelledby');
  return menuButtonId ? document.getElementById(menuButtonId) : focused;
}

export function CancelButton(): ReactNode {
  return (
    <Radix.Close asChild>
      <Button>Cancel</Button>
    </Radix.Close>
  );
}

/** Asks first. It closes when `onConfirm` succeeds, and shows the error when it fails. */
export function Confirm({
  action,
  onConfirm,
  variant = 'danger',
  children,
  ...dialog
}: Omit<DialogProps, 'children'> & {
  action: string;
  onConfirm: (form: FormValues) => Promise<unknown>;
  variant?: 'danger' | 'primary';
  children?: ReactNode;
}): ReactNode {
  return (
    <Dialog {...dialog}>
      {(close) => (
        <Form onSubmit={(form) => onConfirm(form).then(close)}>
          {children}
          <Submit variant={variant} beside={<CancelButton />}>
            {action}
          </Submit>
        </Form>
      )}
    </Dialog>
  );
}
