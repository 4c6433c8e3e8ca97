import { Injectable } from '@nestjs/common';
import type { NewMessage, Run } from '#contracts/conversations';
import { type Page, type PageRequest, TenantDb, toPage, type Tx } from '#db';
import { invalid, notFound } from '#errors';
import type { Member } from '#http';
import { RunQueue } from './run-queue.ts';
import { loadRuns } from './run-view.ts';

@Injectable()
export class RunService {
  constructor(
    private readonly db: TenantDb,
    private readonly queue: RunQueue,
  ) {}

  async send(member: Member, conversationId: string, message: NewMessage): Promise<Run> {
    const submitted = await this.db.run(member.workspaceId, (tx) =>
      this.queue.submit(tx, {
        ...message,
        conversationId,
        origin: 'chat',
        authorId: member.userId,
        authorName: member.name,
      }),
    );
    submitted.dispatch();
    return submitted.run;
  }

  list({ workspaceId }: Member, conversationId: string, page: PageRequest): Promise<Page<Run>> {
    return this.db.run(workspaceId, (tx) => pageOfRuns(tx, conversationId, page));
  }

  async show({ workspaceId }: Member, id: string): Promise<Run> {
    const [run] = await this.db.run(workspaceId, (tx) => loadRuns(tx, { id }));
    if (!run) throw notFound('run');
    return run;
  }

  async stop({ workspaceId }: Member, id: string): Promise<void> {
    const dispatch = await this.db.run(workspaceId, async (tx) => {
      const { botId } = await tx.run.findUniqueOrThrow({ where: { id }, select: { botId: true } });
      return this.queue.stop(tx, { workspaceId, botId }, { id });
    });
    dispatch();
  }
}

export async function pageOfRuns(tx: Tx, conversationId: string, page: PageRequest): Promise<Page<Run>> {
  if (!page.cursor) return toPage(page, await loadRuns(tx, { conversationId }, page.limit + 1));
  const last = await tx.run.findFirst({ where: { id: page.cursor, conversationId }, select: { seq: true } });
  if (!last)
    throw invalid('invalid_cursor', 'That cursor is not from this list.', 'Start again without a cursor.');
  return toPage(page, await loadRuns(tx, { conversationId, seq: { lt: last.seq } }, page.limit + 1));
}
