import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { cutPoint, type KeepText, RESULT_CHARACTERS } from './result.ts';

/** Holds the whole text of cut results in bounded memory, for a tool that reads on. The oldest make room. */
export class ResultShelf {
  private readonly texts: LRUCache<string, string>;

  /** `toolName` is what the agent calls, with `id` and `offset`, to reach `read`. */
  constructor(
    private readonly toolName: string,
    maxCharacters = 64_000_000,
  ) {
    this.texts = new LRUCache({ maxSize: maxCharacters, sizeCalculation: (text) => text.length + 1 });
  }

  /** Only the same `owner` can read what is kept through the returned function. */
  keeperFor(owner: string): KeepText {
    return (text, offset) => {
      const id = randomUUID();
      this.texts.set(`${owner}/${id}`, text);
      return this.howToContinue(id, offset);
    };
  }

  read(owner: string, id: string, offset: number): string {
    const text = id.includes('/') ? undefined : this.texts.get(`${owner}/${id}`);
    if (text === undefined)
      return 'That result is no longer kept. Call the original tool again, if that is safe.';
    const start = Math.max(0, Math.trunc(offset) || 0);
    const end = cutPoint(text, start + RESULT_CHARACTERS);
    const part = text.slice(start, end);
    if (end === text.length) return part;
    return `${part}\n\n[Cut here, after ${end} of ${text.length} characters. ${this.howToContinue(id, end)}]`;
  }

  private howToContinue(id: string, offset: number): string {
    return `To read on, call ${this.toolName} with ${JSON.stringify({ id, offset })}.`;
  }
}
