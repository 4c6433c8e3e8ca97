import { refused } from './chat-error.ts';
import type { Button } from './types.ts';

/** Applies the strictest platform's limits everywhere, so buttons that work on one work on all. */
export function checkedButtons(buttons: Button[] = []): Button[] {
  const fits = ({ label, value }: Button): boolean =>
    label.trim() !== '' && label.length <= 75 && value !== '' && Buffer.byteLength(value) <= 64;
  const distinct = new Set(buttons.map((button) => button.value)).size === buttons.length;
  if (buttons.length <= 25 && distinct && buttons.every(fits)) return buttons;
  throw refused(
    'chat_bad_buttons',
    'These buttons do not fit in a chat message.',
    'Use at most 25, with labels of 1 to 75 characters and distinct values of 1 to 64 bytes.',
  );
}

export function inRows<T>(buttons: T[], width: number): T[][] {
  const length = Math.ceil(buttons.length / width);
  return Array.from({ length }, (_, row) => buttons.slice(row * width, (row + 1) * width));
}
