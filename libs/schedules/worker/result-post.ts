import { Injectable } from '@nestjs/common';
import { ChatOutbox } from '#channels';
import type { ErrorBody } from '#contracts/common';
import type { Attachment } from '#contracts/conversations';
import { ConversationService, type NewRun, RunQueue } from '#conversations';
import type { Tx } from '#db';
import { RoostError } from '#errors';
import type { Dispatch } from '../firings.ts';
import { ScheduleNotices } from '../schedule-notices.ts';
import { SCHEDULED, type ScheduleRow, toProblem } from '../schedule-row.ts';

const PROMPT_EXCERPT = 500;

export interface Result {
  runId: string;
  text: string;
  files: Attachment[];
}

type Heading = Pick<NewRun, 'origin' | 'originRef' | 'authorName' | 'text'>;

/** Puts a result where its schedule says, as a turn of that conversation, so that a reply can refer to it. */
@Injectable()
export class ResultPost {
  constructor(
    private readonly outbox: ChatOutbox,
    private readonly conversations: ConversationService,
    private readonly runs: RunQueue,
    private readonly notices: ScheduleNotices,
  ) {}

  /** If the chat refuses it, it goes to the workspace, and `refusal` says why. */
  async deliver(
    tx: Tx,
    schedule: ScheduleRow,
    result: Result,
  ): Promise<{ dispatch: Dispatch; refusal?: ErrorBody }> {
    const { botId, chatTarget: target, name, prompt } = schedule;
    const excerpt = prompt.length > PROMPT_EXCERPT ? `${prompt.slice(0, PROMPT_EXCERPT)}…` : prompt;
    const join = { origin: SCHEDULED, originRef: schedule.id, authorName: name, text: excerpt };
    if (!target) return { dispatch: await this.toWorkspace(tx, schedule, join, result) };
    try {
      const files = result.files.map((file) => ({ name: file.name, attachmentId: file.id }));
      const posted = await this.outbox.post(tx, {
        botId,
        target,
        key: `schedule:${result.runId}`,
        text: result.text,
        files,
        join,
      });
      await this.notices.withdraw(tx, schedule, 'chat');
      return { dispatch: () => posted.dispatch() };
    } catch (error) {
      if (!(error instanceof RoostError)) throw error;
      await this.notices.tell(
        tx,
        schedule,
        'chat',
        `“${name}” cannot reach its chat`,
        `Its results are in the workspace. ${error.fix}`,
      );
      return { dispatch: await this.toWorkspace(tx, schedule, join, result), refusal: toProblem(error) };
    }
  }

  private async toWorkspace(
    tx: Tx,
    schedule: ScheduleRow,
    heading: Heading,
    { text, files }: Result,
  ): Promise<Dispatch> {
    const conversationId = await this.conversationFor(tx, schedule);
    const reply = [
      text,
      ...files.map(({ name }) => `(The file ${name} is in this run, in the schedule's history.)`),
    ];
    const recorded = await this.runs.record(tx, { ...heading, conversationId }, reply.join('\n\n').trim());
    return () => recorded.dispatch();
  }

  /** All of a schedule's results share one conversation, which is made when there first is one. */
  private async conversationFor(tx: Tx, schedule: ScheduleRow): Promise<string> {
    const { id, workspaceId, botId, name: title, conversationId: known } = schedule;
    if (known && (await tx.conversation.count({ where: { id: known } }))) return known;
    const starterId = schedule.ownerId;
    const made = await this.conversations.create(tx, {
      workspaceId,
      botId,
      starterId,
      source: 'chat',
      title,
    });
    await tx.schedule.update({ where: { id }, data: { conversationId: made.id } });
    return made.id;
  }
}
