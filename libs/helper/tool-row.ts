import type { CallToolResult } from '@modelcontextprotocol/client';
import { v7 as newId } from 'uuid';
import type { ToolPart } from '#contracts/conversations';
import type { CurrentRun } from './caller.ts';

const SHOWN_CHARACTERS = 8000;

function clip(text: string): string {
  if (text.length <= SHOWN_CHARACTERS) return text;
  return `${text.slice(0, SHOWN_CHARACTERS)}\n… ${text.length - SHOWN_CHARACTERS} more characters`;
}

/** One tool call in the transcript. Without a run, or past its limit of rows, it does nothing. */
export class ToolRow {
  private part: ToolPart | undefined;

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

  finish(result: CallToolResult): void {
    if (!this.part) return;
    const blocks = result.content.map((block) => (block.type === 'text' ? block.text : `[${block.type}]`));
    this.update(result.isError ? 'failed' : 'succeeded', blocks.join('\n'));
  }
}
