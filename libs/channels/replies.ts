import { CONTINUATION, firstRunOf } from '#approvals';
import { literally, PLATFORM_NAMES } from '#chat-platforms';
import type { Run } from '#contracts/conversations';
import { replyOf } from '#contracts/transcript';
import { type Run as RunRow, TenantDb, type Tx } from '#db';
import type { CurrentRun } from '#helper';
import type { HeldBot } from '#leases';
import { Extends } from '#platform';
import { type EndedRun, type RunObserver, runObservers, type TurnHook, turnHooks } from '#runs';
import { type Destination, destinationsOf } from './chat-directory.ts';
import { ChatOutbox } from './outbox.ts';
import { DEMO_LABEL, failure, fromRoost } from './wording.ts';

type Started = Pick<RunRow, 'id' | 'conversationId' | 'origin' | 'originRef'>;

const MAY_BE_FROM_A_CHAT = new Set<string>([...PLATFORM_NAMES, CONTINUATION]);

/** The chat that asked for a run. What is typed in the workspace is answered there alone, also in a chat's conversation. */
export async function askedFrom(tx: Tx, run: Started): Promise<Destination | undefined> {
  if (!MAY_BE_FROM_A_CHAT.has(run.origin)) return undefined;
  const to = (await destinationsOf(tx, [run.conversationId])).get(run.conversationId);
  return to && (await firstRunOf(tx, run)).origin === to.chat.account.platform ? to : undefined;
}

export function answerOf(run: Run): string {
  const reply = replyOf(run);
  return reply && run.demo ? `${DEMO_LABEL}\n\n${reply}` : reply;
}

/** What Roost has to add. */
function afterword(run: Run, answered: boolean): string {
  const lines = run.parts.flatMap((part) =>
    part.type === 'notice' ? [fromRoost(literally(part.text))] : [],
  );
  if (run.reason) lines.push(failure(run.reason));
  else if (!answered) {
    const waits = run.status === 'waiting';
    lines.push(
      fromRoost(waits ? 'The bot waits for its owner to answer.' : 'The bot finished without a reply.'),
    );
  }
  return lines.join('\n\n');
}

/** Puts a run's reply in the outbox, in the transaction that ends the run. */
@Extends(runObservers)
@Extends(turnHooks)
export class Replies implements RunObserver, TurnHook {
  constructor(
    private readonly db: TenantDb,
    private readonly outbox: ChatOutbox,
  ) {}

  /** The listener knows of the runs that it submitted, but not of one that an approval started. */
  async beforeTurn(bot: HeldBot, { info }: CurrentRun): Promise<string[]> {
    if (info.origin === CONTINUATION) await this.nudge(bot, info);
    return [];
  }

  async ending(tx: Tx, _bot: HeldBot, run: EndedRun): Promise<void> {
    const to = await askedFrom(tx, run);
    if (!to) return;
    const { id, conversationId } = run;
    const text = answerOf(run);
    const files = run.parts.flatMap((part) =>
      part.type === 'file' ? [{ name: part.attachment.name, attachmentId: part.attachment.id }] : [],
    );
    await this.outbox.put(tx, to, { key: `run:${id}`, conversationId, runId: id, text, files });
    const note = afterword(run, text !== '' || files.length > 0);
    await this.outbox.put(tx, to, { key: `run:${id}:note`, conversationId, runId: id, text: note });
  }

  ended(bot: HeldBot, run: EndedRun): Promise<void> {
    return this.nudge(bot, run);
  }

  private async nudge({ workspaceId }: HeldBot, run: Started): Promise<void> {
    if (!MAY_BE_FROM_A_CHAT.has(run.origin)) return;
    const to = await this.db.run(workspaceId, (tx) => askedFrom(tx, run));
    if (to) this.outbox.nudge(to.chat.accountId);
  }
}
