import type { Caller } from '#helper';
import type { HermesAgent } from '#hermes';
import type { SettledPlan } from './agent-plan.ts';
import { writeHistoryMark } from './history-mark.ts';

type Digests = Pick<SettledPlan, 'digest' | 'firmDigest'>;

/** One conversation's Hermes, between waking and sleeping. */
export class AwakeAgent {
  /** When its last turn ended. Undefined during one. */
  idleSince: number | undefined;

  constructor(
    readonly hermes: HermesAgent,
    readonly caller: Caller & { conversationId: string },
    private readonly plan: Digests,
    /** The last run that its history holds in full. */
    public knownSeq: number,
  ) {}

  /** Whether it can take a turn under this plan, or a fresh process must. */
  suits({ digest, firmDigest }: Digests): boolean {
    return (
      digest === this.plan.digest || (firmDigest === this.plan.firmDigest && this.hermes.hasBackgroundWork())
    );
  }

  async remember(seq: number): Promise<void> {
    this.knownSeq = seq;
    const mark = { version: 1, sessionId: this.hermes.sessionId, seq } as const;
    await writeHistoryMark(this.caller.home, this.caller.conversationId, mark);
  }
}
