import { z } from 'zod';
import { invalid } from '#errors';

const Cursor = z.tuple([z.literal('1'), z.string().regex(/^\d+(\.\d+)?$/), z.coerce.number().int()]);

/** `position` is the server's own mark. `time` finds the place again when the server has forgotten it. */
export interface MailCursor {
  position: string;
  time: number;
}

export function writeCursor({ position, time }: MailCursor): string {
  return `1:${position}:${time}`;
}

export function readCursor(text: string): MailCursor {
  const { data } = Cursor.safeParse(text.split(':'));
  if (data) return { position: data[1], time: data[2] };
  throw invalid('invalid_cursor', 'That is not a cursor for new mail.', 'Start again without a cursor.');
}
