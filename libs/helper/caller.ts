import type { Part } from '#contracts/conversations';
import type { Run } from '#db';
import type { RoostError } from '#errors';
import type { BotHome } from '#hermes';
import type { HeldBot } from '#leases';

export type RunInfo = Pick<
  Run,
  'id' | 'conversationId' | 'seq' | 'origin' | 'originRef' | 'authorId' | 'authorName' | 'text'
>;

/** The run in progress, as the helper's features act on it. */
export interface CurrentRun {
  readonly info: RunInfo;
  /** Aborts when the run is stopped or has ended. */
  readonly signal: AbortSignal;
  /** It was ended early, rather than by finishing. */
  readonly wasStopped: boolean;
  /** Why the conversation's latest model call failed, until one succeeds. It decides a run that Hermes gives up. */
  modelFailure: RoostError | undefined;
  /** The transcript so far. */
  readonly parts: readonly Part[];
  /** The transcript has reached its limit of rows, so building more is wasted. */
  readonly isFull: boolean;
  /** Adds a part to the transcript, or replaces the one with that id. */
  show(part: Part): void;
  /** Ends the run now, as failed. */
  fail(reason: RoostError): void;
  /** The run is to end as `waiting` rather than `succeeded`. */
  markWaiting(): void;
}

/** Who is at the other end of a socket. The socket alone says so: nothing that the sandbox sends can change it. */
export interface Caller {
  readonly bot: HeldBot;
  readonly home: BotHome;
  /** Absent for a sandbox that serves no conversation, such as a shell. */
  readonly conversationId: string | undefined;
  /** The MCP client that the sandbox serves, if it serves one. */
  readonly clientId?: string;
  /** Absent between turns, when only background work calls. */
  run: CurrentRun | undefined;
  /** The run in progress or the last one: background work is charged to it. */
  latestRun: RunInfo | undefined;
}
