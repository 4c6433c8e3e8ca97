import { randomUUID } from 'node:crypto';
import { cutPoint, type KeepText, RESULT_CHARACTERS } from './result.ts';

interface Place {
  start: number;
  characters: number;
  /** Bytes for each character. */
  width: 1 | 2;
  until: number;
}

const ENCODINGS = { 1: 'latin1', 2: 'utf16le' } as const;
const KEPT_MS = 3600_000;

/**
 * Holds the whole text of cut results for an hour, for a tool that reads on. The oldest make room. They go round in one
 * buffer, because large strings that live for a while cost more in garbage collection than all the rest of a call.
 */
export class ResultShelf {
  /** Oldest first. */
  private readonly places = new Map<string, Place>();
  private ring: Buffer | undefined;
  private next = 0;
  private emptying: NodeJS.Timeout | undefined;

  /** `toolName` is what the agent calls, with `id` and `offset`, to reach `read`. */
  constructor(
    private readonly toolName: string,
    private readonly maxBytes = 64 * 1024 * 1024,
  ) {}

  /** Only the same `owner` can read what is kept through the returned function. */
  keeperFor(owner: string): KeepText {
    return (text, offset) => {
      const id = randomUUID();
      return this.put(`${owner}/${id}`, text)
        ? this.howToContinue(id, offset)
        : 'The rest is too large to keep. Ask for less.';
    };
  }

  read(owner: string, id: string, offset: number): string {
    const place = id.includes('/') ? undefined : this.places.get(`${owner}/${id}`);
    if (!place || place.until < Date.now())
      return 'That result is no longer kept. Call the original tool again, if that is safe.';
    const { start, characters, width } = place;
    const from = Math.min(Math.max(0, Math.trunc(offset) || 0), characters);
    // One more than is shown, to see whether the last character is half of a pair.
    const to = Math.min(from + RESULT_CHARACTERS + 1, characters);
    const text = this.ring!.toString(ENCODINGS[width], start + from * width, start + to * width);
    const part = text.slice(0, cutPoint(text, RESULT_CHARACTERS));
    const end = from + part.length;
    if (end === characters) return part;
    return `${part}\n\n[Cut here, after ${end} of ${characters} characters. ${this.howToContinue(id, end)}]`;
  }

  private put(key: string, text: string): boolean {
    const width = Buffer.byteLength(text) === text.length ? 1 : 2;
    const size = text.length * width;
    if (size > this.maxBytes) return false;
    if (this.next + size > this.maxBytes) {
      this.dropUpTo(this.maxBytes);
      this.next = 0;
    }
    this.dropUpTo(this.next + size);
    // The system gives it memory only as it fills.
    this.ring ??= Buffer.alloc(this.maxBytes);
    this.ring.write(text, this.next, ENCODINGS[width]);
    this.places.set(key, { start: this.next, characters: text.length, width, until: Date.now() + KEPT_MS });
    this.next += size;
    clearTimeout(this.emptying);
    this.emptying = setTimeout(() => this.empty(), KEPT_MS).unref();
    return true;
  }

  private empty(): void {
    this.places.clear();
    this.ring = undefined;
    this.next = 0;
  }

  /** Forgets what the previous round left between `next` and `end`. */
  private dropUpTo(end: number): void {
    for (const [key, { start }] of this.places) {
      if (start < this.next || start >= end) return;
      this.places.delete(key);
    }
  }

  private howToContinue(id: string, offset: number): string {
    return `To read on, call ${this.toolName} with ${JSON.stringify({ id, offset })}.`;
  }
}
