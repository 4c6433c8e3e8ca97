import type { Caller } from '#helper';
import type { HermesAgent } from '#hermes';
import { writeHistoryMark } from './history-mark.ts';

/** One conversation's Hermes, between waking and sleeping. */
export class AwakeAgent {
  /** When its last turn ended. Undefined during one. */
  idleSince: number | undefined;

  constructor(
    readonly hermes: HermesAgent,
    readonly caller: Caller & { conversationId: string },
    readonly planDigest: string,
    /** The last run that its history holds in full. */
    public knownSeq: number,
  ) {}

  async remember(seq: number): Promise<void> {
    this.knownSeq = seq;
    const mark = { version: 1, sessionId: this.hermes.sessionId, seq } as const;
    await writeHistoryMark(this.caller.home, this.caller.conversationId, mark);
  }
}
