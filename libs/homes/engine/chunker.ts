import { hash } from 'node:crypto';
import type { FileHandle } from 'node:fs/promises';

const MIN_BYTES = 64 * 1024;
const MAX_BYTES = 1024 * 1024;
/** A cut falls once in 2^17 bytes. */
const CUT_SHIFT = 32 - 17;
const GEAR = Int32Array.from({ length: 256 }, (_, byte) =>
  hash('sha256', String(byte), 'buffer').readInt32LE(),
);

/** How long the next chunk is, given the bytes ahead. */
export type Cutter = (ahead: Buffer) => number;

/** Cuts where the last 32 bytes have a rare hash, so that an insertion moves no cut beyond the next. */
export const byContent: Cutter = (ahead) => {
  const end = Math.min(ahead.length, MAX_BYTES);
  let rolling = 0;
  for (let at = MIN_BYTES; at < end; at++) {
    rolling = ((rolling << 1) + GEAR[ahead[at]!]!) | 0;
    if (rolling >>> CUT_SHIFT === 0) return at + 1;
  }
  return end;
};

/** For databases, whose pages change in place and never shift. */
export const byPages: Cutter = (ahead) => Math.min(ahead.length, MIN_BYTES);

/** The first `size` bytes of a file. Each piece is valid only until the next is asked for. */
export async function* piecesOf(file: FileHandle, size: number, cut: Cutter): AsyncGenerator<Buffer> {
  const window = Buffer.allocUnsafe(Math.min(size, 4 * MAX_BYTES));
  let ahead = window.subarray(0, 0);
  let position = 0;
  for (let ended = size === 0; !ended;) {
    const kept = ahead.copy(window);
    const { bytesRead } = await file.read(
      window,
      kept,
      Math.min(window.length - kept, size - position),
      position,
    );
    position += bytesRead;
    ended = bytesRead === 0 || position === size;
    ahead = window.subarray(0, kept + bytesRead);
    while (ahead.length >= (ended ? 1 : MAX_BYTES)) {
      const length = cut(ahead);
      yield ahead.subarray(0, length);
      ahead = ahead.subarray(length);
    }
  }
}
