import { Injectable } from '@nestjs/common';
import type { Attachment, Run } from '#contracts/conversations';
import { AttachmentService, loadRuns } from '#conversations';
import { type Run as RunRow, TenantDb } from '#db';
import { type PromptInput, SANDBOX_WORK_DIR } from '#hermes';
import type { AwakeAgent } from './awake-agent.ts';
import { composePrompt } from './prompt.ts';

const MAX_MISSED_TURNS = 50;
const IMAGE_TYPES = new Set(['image/png', 'image/jpeg', 'image/gif', 'image/webp']);
// Providers refuse larger ones. The bot still has such an image as a file.
const MAX_IMAGE_BYTES = 3.5 * 2 ** 20;

/** Gathers what Hermes needs for one turn: the message, its files, and the turns that it has missed. */
@Injectable()
export class PromptBuilder {
  constructor(
    private readonly db: TenantDb,
    private readonly attachments: AttachmentService,
  ) {}

  async build(agent: AwakeAgent, run: RunRow, timeZone: string, notes: string[]): Promise<PromptInput> {
    const attachmentPaths: string[] = [];
    const images: PromptInput['images'] = [];
    for (const { id } of run.attachments as Attachment[]) {
      const { name, mimeType, content } = await this.attachments.read(run.workspaceId, id);
      const path = `attachments/${id.slice(-8)}/${name}`;
      await agent.caller.home.work.write(path, Buffer.from(content));
      attachmentPaths.push(`${SANDBOX_WORK_DIR}/${path}`);
      if (IMAGE_TYPES.has(mimeType) && content.length <= MAX_IMAGE_BYTES) {
        images.push({ mimeType, data: Buffer.from(content).toString('base64') });
      }
    }
    const missed = await this.missedTurns(agent, run);
    return { text: composePrompt({ run, timeZone, missed, notes, attachmentPaths }), images };
  }

  private async missedTurns({ knownSeq }: AwakeAgent, run: RunRow): Promise<Run[]> {
    if (knownSeq >= run.seq - 1) return [];
    const where = {
      conversationId: run.conversationId,
      seq: { gt: knownSeq, lt: run.seq },
      // A message withdrawn while it was queued is not for the bot.
      NOT: { status: 'cancelled', startedAt: null },
    };
    return this.db.run(run.workspaceId, (tx) => loadRuns(tx, where, MAX_MISSED_TURNS));
  }
}
