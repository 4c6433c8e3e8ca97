import { EventEmitter } from 'node:events';
import { z } from 'zod';
import { invalid } from '#errors';
import type { Seat } from '../clients/seats.ts';

/** From the query of the server's address. They only ever narrow. */
const Options = z.object({
  tools: z.literal('agent').optional().describe('Leaves the messaging tools out of the list.'),
  max_output: z.coerce.number().int().min(1).optional(),
});
type Options = z.infer<typeof Options>;

export function readOptions(query: unknown): Options {
  const { data, error } = Options.safeParse(query);
  if (!data) throw invalid('invalid_request', z.prettifyError(error), "Correct the server's address.");
  return data;
}

/** What a client of the 2025 protocol said at `initialize`. Its session id carries it. */
export interface Session {
  id: string;
  seatId: string;
  elicits: boolean;
  expiresAt: number;
}

/** One HTTP request of a client, for as long as it is open. */
export class Exchange {
  private readonly stopper = new AbortController();
  /** Aborts when the client cancels, leaves or loses its access. */
  readonly signal = this.stopper.signal;
  /** The client's answers to our own requests, by request id. */
  readonly answers = new EventEmitter();

  constructor(
    readonly seat: Seat,
    readonly session: Session | undefined,
    readonly options: Options,
  ) {}

  stop(reason?: Error): void {
    this.stopper.abort(reason);
  }
}
