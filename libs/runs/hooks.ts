import type { Run } from '#contracts/conversations';
import type { Tx } from '#db';
import type { Caller, CurrentRun, RunInfo } from '#helper';
import type { PermissionRequest } from '#hermes';
import type { HeldBot } from '#leases';
import { extensionPoint } from '#platform';

/** Runs before each turn, ahead of the wake, so keep it quick. Throw a RoostError to fail the run. */
export interface TurnHook {
  /** It gives each note only once, so a run that got one cannot start afresh on another worker. */
  readonly tellsOnce?: boolean;
  /** Returns notes to put before the message, for the bot to read. */
  beforeTurn(bot: HeldBot, run: CurrentRun): Promise<string[]>;
}

/** A member's message that is exactly `/name`, which Roost answers without the model. */
export interface ChatCommand {
  readonly name: string;
  run(bot: HeldBot, run: CurrentRun): Promise<string>;
}

/** Decides on a command that Hermes finds dangerous. Without one, such commands are denied. */
export interface CommandApprover {
  decide(caller: Caller, request: PermissionRequest): Promise<'allow' | 'deny'>;
}

export type EndedRun = Run & RunInfo;

/** Hears of every run's end, also of one that a dead worker left behind. */
export interface RunObserver {
  /** In the transaction that ends the run: the place for follow-ups that must not be lost. */
  ending?(tx: Tx, bot: HeldBot, run: EndedRun): Promise<void>;
  /** After the commit. The lease is kept until it resolves; the next run does not wait for it. */
  ended?(bot: HeldBot, run: EndedRun): Promise<void>;
}

/** Ends a bot's processes that belong to no conversation, when it is put to sleep or deleted. */
export interface SleepHook {
  sleep(bot: HeldBot): Promise<void>;
}

export const sleepHooks = extensionPoint<SleepHook>();
export const turnHooks = extensionPoint<TurnHook>();
export const chatCommands = extensionPoint<ChatCommand>();
export const commandApprovers = extensionPoint<CommandApprover>();
export const runObservers = extensionPoint<RunObserver>();
