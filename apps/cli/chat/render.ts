import { oneLine, plain } from '../output.ts';
import type { ChatEvent } from './run-events.ts';

export type Renderer = (event: ChatEvent) => void;

/** Streams one run's reply to standard output. Everything else about the run goes to `remark`. */
export function textRenderer(remark: (line: string) => void): Renderer {
  let lineOpen = false;
  let lastPartId: string | undefined;
  const write = (text: string): void => {
    process.stdout.write(text);
    if (text) lineOpen = !text.endsWith('\n');
  };
  return (event) => {
    const continues = event.type === 'text' && event.partId === lastPartId;
    const line = event.type === 'text' ? undefined : describe(event);
    if (lineOpen && !continues && (line || event.type !== 'tool')) write('\n');
    if (line) remark(line);
    // With the reply, so that it is still there when the output is piped.
    if (event.type === 'run.started' && event.demo) write('[Demo model: this reply is scripted]\n');
    if (event.type !== 'text') return;
    write(plain(event.text));
    lastPartId = event.partId;
  };
}

function describe(event: Exclude<ChatEvent, { type: 'text' }>): string | undefined {
  switch (event.type) {
    case 'run.started':
      return undefined;
    case 'tool':
      return oneLine(
        `[tool] ${event.connection ? `${event.connection.name}: ` : ''}${event.name} (${event.state})`,
      );
    case 'file':
      return oneLine(`[file] ${event.name}: roost conversations download ${event.id} PATH`);
    case 'notice':
      return `[notice] ${event.text}`;
    case 'approval.requested':
      return `[approval needed] roost approvals allow ${event.approvalId}`;
    case 'run.finished':
      if (event.status === 'succeeded') return undefined;
      return `[${event.status}]${event.reason ? ` ${event.reason.message}\n${event.reason.fix}` : ''}`;
  }
}
