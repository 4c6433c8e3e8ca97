import type { CallToolResult, Progress } from '@modelcontextprotocol/client';
import { v7 as newId } from 'uuid';
import type { ToolPart } from '#contracts/conversations';
import type { CurrentRun } from './caller.ts';

const SHOWN_CHARACTERS = 8000;
const PROGRESS_EVERY_MS = 1000;

function clip(text: string): string {
  if (text.length <= SHOWN_CHARACTERS) return text;
  return `${text.slice(0, SHOWN_CHARACTERS)}\n… ${text.length - SHOWN_CHARACTERS} more characters`;
}

/** One tool call in the transcript. Without a run, or past its limit of rows, it does nothing. */
export class ToolRow {
  private part: ToolPart | undefined;
  private reportedAt = -Infinity;

  constructor(
    private readonly run: CurrentRun | undefined,
    call: { name: string; input: unknown; connection?: ToolPart['connection'] },
  ) {
    if (!run || run.isFull) return;
    this.part = {
      ...call,
      id: newId(),
      type: 'tool',
      state: 'running',
      input: clip(JSON.stringify(call.input ?? {})),
    };
    run.show(this.part);
  }

  get state(): ToolPart['state'] | undefined {
    return this.part?.state;
  }

  get id(): string | undefined {
    return this.part?.id;
  }

  update(state: ToolPart['state'], output?: string, errorCode?: string): void {
    if (!this.part) return;
    this.part = { ...this.part, state, output: output && clip(output), errorCode };
    this.run?.show(this.part);
  }

  /** Shows a server's progress where its result will be, at most once a second. */
  report({ progress, total, message }: Progress): void {
    if (this.state !== 'running' || performance.now() - this.reportedAt < PROGRESS_EVERY_MS) return;
    this.reportedAt = performance.now();
    const count = typeof total === 'number' ? `${Number(progress)} of ${total}` : String(Number(progress));
    this.update('running', typeof message === 'string' ? `${message} (${count})` : `Progress: ${count}`);
  }

  finish(result: CallToolResult): void {
    if (!this.part) return;
    const blocks = result.content.map((block) => (block.type === 'text' ? block.text : `[${block.type}]`));
    this.update(result.isError ? 'failed' : 'succeeded', blocks.join('\n'));
  }
}
