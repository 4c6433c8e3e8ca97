import { v7 as newId } from 'uuid';
import type { ConversationEvent, Part, ToolPart } from '#contracts/conversations';
import { type Run, storableJson, type Tx } from '#db';

const MAX_PARTS = 1000;
export const MAX_REPLY_CHARACTERS = 2_000_000;

/** What a run has produced: announced as it happens, and stored in batches. */
export class Transcript {
  readonly parts: Part[];
  private readonly positions = new Map<string, number>();
  private readonly unsaved = new Set<number>();
  textLength = 0;

  constructor(
    private readonly run: Pick<Run, 'id' | 'workspaceId'>,
    private readonly announce: (event: ConversationEvent) => void,
    stored: Part[] = [],
  ) {
    this.parts = [...stored];
  }

  get isFull(): boolean {
    return this.parts.length >= MAX_PARTS;
  }

  get isSaved(): boolean {
    return this.unsaved.size === 0;
  }

  addText(text: string): void {
    const last = this.parts.at(-1);
    const before = last?.type === 'text' ? last : { id: newId(), type: 'text' as const, text: '' };
    // Hermes sends blank lines between a reply's tool calls.
    const added = before.text ? text : text.trimStart();
    if (!added) return;
    this.textLength += added.length;
    this.put({ ...before, text: before.text + added });
    this.announce({
      type: 'text',
      runId: this.run.id,
      partId: before.id,
      offset: before.text.length,
      text: added,
    });
  }

  show(part: Part): void {
    const isNew = !this.positions.has(part.id);
    // Approvals and files have limits of their own, and the owner must see each one.
    if (isNew && this.isFull && (part.type === 'tool' || part.type === 'notice')) return;
    this.put(part);
    this.announce({ type: 'part', runId: this.run.id, part });
    if (isNew && this.parts.length === MAX_PARTS) {
      this.put({
        id: newId(),
        type: 'notice',
        text: `Tool calls after the first ${MAX_PARTS} rows are not shown.`,
      });
    }
  }

  /** Gives every call that has not answered its last state. */
  closeCalls(state: ToolPart['state']): void {
    for (const [position, part] of this.parts.entries()) {
      if (part.type !== 'tool' || part.state !== 'running') continue;
      this.parts[position] = { ...part, state };
      this.unsaved.add(position);
    }
  }

  /** Writes what has changed. Call the result after the commit: until then, it all counts as unsaved. */
  async save(tx: Tx): Promise<() => void> {
    const rows = [...this.unsaved].map((position) => ({ position, body: this.parts[position] }));
    if (rows.length > 0) {
      await tx.$executeRaw`
        INSERT INTO run_parts (id, workspace_id, run_id, position, body)
        SELECT (body->>'id')::uuid, ${this.run.workspaceId}::uuid, ${this.run.id}::uuid, position, body
        FROM jsonb_to_recordset(${JSON.stringify(storableJson(rows))}::jsonb) AS part (position integer, body jsonb)
        ON CONFLICT (id) DO UPDATE SET body = excluded.body`;
    }
    return () => {
      for (const { position, body } of rows) if (this.parts[position] === body) this.unsaved.delete(position);
    };
  }

  private put(part: Part): void {
    const position = this.positions.get(part.id) ?? this.parts.length;
    this.positions.set(part.id, position);
    this.parts[position] = part;
    this.unsaved.add(position);
  }
}
