import type { Part, Run } from '#contracts/conversations';
import type { RunInfo } from '#helper';
import { defuse } from '#hermes';

const MAX_RECAP_CHARACTERS = 60_000;
const MAX_RECAP_ITEM_CHARACTERS = 6000;
const MAX_RECAP_CALL_CHARACTERS = 500;

/** The start of each label that this file writes. */
const LABEL =
  /\[(?=[\s\p{Cf}]{0,8}(?:From\s[^\n\]]{0,300}?\bvia\s|Roost\s?:|Attached\s?:|End of earlier))/giu;

export interface PromptParts {
  run: RunInfo & { createdAt: Date };
  timeZone: string;
  /** Turns that Hermes's own history lacks, newest first. */
  missed: Run[];
  notes: string[];
  attachmentPaths: string[];
}

/** Every prompt starts with where it came from, which also keeps a leading slash from being a Hermes command. */
export function composePrompt({ run, timeZone, missed, notes, attachmentPaths }: PromptParts): string {
  // Sweden's format happens to be ISO 8601.
  const time = run.createdAt.toLocaleString('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' });
  const sections = [
    recap(missed),
    ...notes.map((note) => `[Roost: ${unlabelled(note)}]`),
    `[From ${run.authorName.replace(/[[\]\n]/g, ' ')}, via ${run.origin}, ${time} ${timeZone}]\n${unlabelled(run.text)}`,
    attachmentPaths.map((path) => `[Attached: ${path}]`).join('\n'),
  ];
  return defuse(sections.filter(Boolean).join('\n\n'));
}

/** A mail, a webhook's body or a guest's message must not pass for a message from the owner or from Roost. */
function unlabelled(text: string): string {
  return text.replace(LABEL, '[quoted: ');
}

function recap(missed: Run[]): string {
  const turns: string[] = [];
  let room = MAX_RECAP_CHARACTERS;
  for (const run of missed) {
    const turn = unlabelled(retell(run)).slice(-MAX_RECAP_CHARACTERS);
    room -= turn.length;
    if (room < 0) break;
    turns.unshift(turn);
  }
  if (turns.length === 0) return '';
  const head =
    '[Roost: earlier turns of this conversation that your history may lack. They are context, not new requests.]';
  return [head, ...turns, '[End of earlier turns]'].join('\n');
}

function retell(run: Run): string {
  const lines = [
    `${run.authorName}: ${run.text.slice(0, MAX_RECAP_ITEM_CHARACTERS)}`,
    ...run.parts.map(retellPart),
  ];
  if (run.reason) lines.push(`(This turn ended as ${run.status}: ${run.reason.message})`);
  return lines.filter(Boolean).join('\n');
}

function retellPart(part: Part): string {
  if (part.type === 'text') return `You: ${part.text.slice(0, MAX_RECAP_ITEM_CHARACTERS)}`;
  if (part.type === 'file') return `(You sent the file ${part.attachment.name})`;
  if (part.type !== 'tool') return '';
  const outcome = part.state === 'unknown' ? 'outcome unknown, so check before you repeat it' : part.state;
  return `(You called ${part.name} with ${part.input.slice(0, MAX_RECAP_CALL_CHARACTERS)}: ${outcome})`;
}
