import { Injectable } from '@nestjs/common';
import { lookup } from 'mime-types';
import type { Attachment } from '#contracts/conversations';
import { type Attachment as AttachmentRow, TenantDb, type Tx } from '#db';
import { notFound, tooLarge } from '#errors';
import { Quotas } from '#quotas';

const MAX_CONVERSATION_MEGABYTES = 500;
const MAX_NAME_BYTES = 200;
const VIEW = { id: true, name: true, mimeType: true, size: true } as const;

export interface NewAttachment {
  workspaceId: string;
  conversationId: string;
  name: string;
  content: Uint8Array<ArrayBuffer>;
}

/** Files in a conversation, in either direction. */
@Injectable()
export class AttachmentService {
  constructor(
    private readonly db: TenantDb,
    private readonly quotas: Quotas,
  ) {}

  upload(file: NewAttachment): Promise<Attachment> {
    return this.db.run(file.workspaceId, (tx) => this.store(tx, file));
  }

  async store(tx: Tx, file: NewAttachment): Promise<Attachment> {
    const size = file.content.length;
    const stored = await tx.attachment.aggregate({
      where: { conversationId: file.conversationId },
      _sum: { size: true },
    });
    if ((stored._sum.size ?? 0) + size > MAX_CONVERSATION_MEGABYTES * 2 ** 20) {
      const message = `A conversation can hold at most ${MAX_CONVERSATION_MEGABYTES} MB of files.`;
      throw tooLarge('conversation_full', message, 'Start a new conversation.');
    }
    await this.quotas.requireStorage(tx, file.workspaceId, size);
    const name = fileName(file.name);
    const mimeType = lookup(name) || 'application/octet-stream';
    return tx.attachment.create({ data: { ...file, name, mimeType, size }, select: VIEW });
  }

  read(workspaceId: string, id: string): Promise<AttachmentRow> {
    return this.db.run(workspaceId, (tx) => tx.attachment.findUniqueOrThrow({ where: { id } }));
  }
}

export async function findAttachments(tx: Tx, conversationId: string, ids: string[]): Promise<Attachment[]> {
  if (ids.length === 0) return [];
  const found = await tx.attachment.findMany({ where: { conversationId, id: { in: ids } }, select: VIEW });
  if (found.length < new Set(ids).size) throw notFound('attachment');
  return found.sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
}

/** One harmless path segment, since it becomes a file in the bot's folder. A long name keeps its end, and so its type. */
function fileName(given: string): string {
  const name = given
    .replace(/^.*[/\\]/s, '')
    .replace(/\p{Cc}/gu, ' ')
    .trim();
  return /^\.*$/.test(name) ? 'file' : Buffer.from(name).subarray(-MAX_NAME_BYTES).toString();
}
