import type { Tx } from '#db';
import type { HeldBot } from '#leases';
import { Extends } from '#platform';
import { type EndedRun, type RunObserver, runObservers } from '#runs';
import { Activity } from './activity.ts';
import type { NewEntry } from './entry.ts';

/** Hermes's tools and Roost's, as the transcript has them. Calls to connections are recorded as they pass. */
@Extends(runObservers)
export class OwnToolRecorder implements RunObserver {
  constructor(private readonly activity: Activity) {}

  ending(tx: Tx, { workspaceId, botId }: HeldBot, run: EndedRun): Promise<void> {
    const place = { workspaceId, botId, conversationId: run.conversationId, runId: run.id };
    const entries = run.parts.flatMap((part): NewEntry[] =>
      part.type === 'tool' && !part.connection
        ? [{ ...place, kind: 'tool', name: part.name, outcome: part.state, detail: part.input }]
        : [],
    );
    return this.activity.record(tx, ...entries);
  }
}
