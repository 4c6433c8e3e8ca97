import { v7 as newId } from 'uuid';
import type { NewEntry, StampedEntry } from './entry.ts';
import { redact } from './redact.ts';

const MAX_NAME_LENGTH = 300;
/** Per bot and batch: this many entries keep their detail, and this many more their name. */
const DETAILED = 25;
const NAMED = 50;

export function stamp(entry: NewEntry): StampedEntry {
  const name = entry.name.slice(0, MAX_NAME_LENGTH);
  return { ...entry, name, detail: redact(entry.detail), id: newId(), createdAt: new Date(), count: 1 };
}

interface Burst {
  detailed: StampedEntry[];
  merged: Map<string, StampedEntry>;
}

/** Entries between two batches. A flood is counted rather than kept, so memory grows with bots and not with calls. */
export class BurstBuffer {
  private readonly bursts = new Map<string, Burst>();

  add(entry: NewEntry): void {
    const source = entry.botId ?? entry.workspaceId;
    let burst = this.bursts.get(source);
    if (!burst) this.bursts.set(source, (burst = { detailed: [], merged: new Map() }));
    if (burst.detailed.length < DETAILED) return void burst.detailed.push(stamp(entry));

    const group = `${entry.kind} ${entry.outcome} ${entry.userId} `;
    const name = burst.merged.size < NAMED || burst.merged.has(group + entry.name) ? entry.name : '(others)';
    const merged = burst.merged.get(group + name);
    if (merged) merged.count += 1;
    else burst.merged.set(group + name, stamp({ ...entry, name, detail: undefined }));
  }

  take(): StampedEntry[] {
    const entries = [...this.bursts.values()].flatMap(({ detailed, merged }) => [
      ...detailed,
      ...merged.values(),
    ]);
    this.bursts.clear();
    return entries;
  }
}
