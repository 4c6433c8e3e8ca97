import type { Piece } from './piece.ts';

const TEXT_FIELDS = ['content', 'reasoning_content', 'reasoning'] as const;
type TextField = (typeof TEXT_FIELDS)[number];

/** The field, if this event does nothing but add text to one. */
function textFieldOf({ choices = [], usage }: Piece): TextField | undefined {
  const [choice] = choices;
  if (choices.length !== 1 || !choice?.delta || choice.finish_reason || usage) return undefined;
  const filled = Object.entries(choice.delta).filter(([name, value]) => name !== 'role' && value);
  const [name, value] = filled[0] ?? [];
  return filled.length === 1 && typeof value === 'string'
    ? TEXT_FIELDS.find((field) => field === name)
    : undefined;
}

/** Events on their way to Hermes. It spends the same on an event of any length, so neighbours that are only text become one. */
export class EventBatch {
  private readonly pieces: Piece[] = [];

  add(piece: Piece): void {
    const last = this.pieces.at(-1);
    const field = textFieldOf(piece);
    const [earlier, later] = [last, piece].map((event) => event?.choices?.[0]?.delta);
    if (last && field && earlier && textFieldOf(last) === field)
      earlier[field] = `${String(earlier[field])}${String(later?.[field])}`;
    else this.pieces.push(piece);
  }

  take(): string {
    return this.pieces
      .splice(0)
      .map((piece) => `data: ${JSON.stringify(piece)}\n\n`)
      .join('');
  }
}
