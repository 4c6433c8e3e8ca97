import { Injectable } from '@nestjs/common';
import { relationToBot } from '#bots';
import { Id } from '#contracts/common';
import type { Cap, CapState } from '#contracts/usage';
import { TenantDb } from '#db';
import { forbidden, notFound } from '#errors';
import type { Member } from '#http';
import { SpendingCaps, type Subject } from './spending-caps.ts';

@Injectable()
export class CapService {
  constructor(
    private readonly db: TenantDb,
    private readonly caps: SpendingCaps,
  ) {}

  read(subject: Subject): Promise<CapState> {
    return this.db.run(subject.workspaceId, (tx) => this.caps.read(tx, subject));
  }

  set(subject: Subject, cap: Cap): Promise<CapState> {
    return this.db.run(subject.workspaceId, (tx) => this.caps.set(tx, subject, cap));
  }

  clear(subject: Subject): Promise<void> {
    return this.db.run(subject.workspaceId, (tx) => this.caps.clear(tx, subject));
  }

  /** Someone with whom a bot is shared owns their conversation, but not the budget. */
  async ownedConversation({ workspaceId, userId }: Member, id: string): Promise<Subject> {
    const relation = await this.db.run(workspaceId, async (tx) => {
      const { botId } = await tx.conversation.findUniqueOrThrow({ where: { id } });
      return relationToBot(tx, userId, botId);
    });
    if (relation === 'owner') return { workspaceId, level: 'conversation', id };
    throw forbidden('owner_only', "Only this bot's owner can change its caps.", 'Ask its owner.');
  }

  async allowanceOf(id: string): Promise<Subject> {
    const exists =
      Id.safeParse(id).success && (await this.db.run(id, (tx) => tx.workspace.count({ where: { id } })));
    if (!exists) throw notFound('workspace');
    return { workspaceId: id, level: 'included', id };
  }
}
