import { Controller, Delete, Injectable } from '@nestjs/common';
import { MemberService } from '#accounts';
import { SystemDb, TenantDb, type Tx } from '#db';
import { CurrentMember, type Member, Requires, ReturnsNothing } from '#http';
import { Extends } from '#platform';
import { type Sweep, sweeps } from '#queue';

@Injectable()
export class WorkspaceDeletion {
  constructor(
    private readonly db: TenantDb,
    private readonly members: MemberService,
  ) {}

  /** Everyone leaves, which deletes what they own. Nobody can reach the workspace after that. */
  async delete(workspaceId: string): Promise<void> {
    await this.members.dissolve(workspaceId);
    await this.db.run(workspaceId, removeEmptied);
  }
}

@Controller('api/workspaces')
export class WorkspaceDeletionController {
  constructor(private readonly deletion: WorkspaceDeletion) {}

  @Delete(':workspaceId')
  @Requires('workspace:write', { admin: true })
  @ReturnsNothing()
  delete(@CurrentMember() admin: Member): Promise<void> {
    return this.deletion.delete(admin.workspaceId);
  }
}

/** Finishes deletions whose bots were not all erased at once. */
@Extends(sweeps)
export class DeletedWorkspaceSweep implements Sweep {
  readonly everyMs = 60_000;

  constructor(private readonly db: SystemDb) {}

  sweep(): Promise<void> {
    return this.db.across('workspace deletion', removeEmptied);
  }
}

/** A bot's row is what reminds the workers to erase its files, so the workspace must outlast it. */
async function removeEmptied(tx: Tx): Promise<void> {
  await tx.$executeRaw`
    UPDATE bots SET deleted_at = now()
    WHERE deleted_at IS NULL AND workspace_id IN (SELECT id FROM workspaces WHERE deleted_at IS NOT NULL)`;
  await tx.$executeRaw`
    DELETE FROM workspaces w WHERE deleted_at IS NOT NULL AND NOT EXISTS (SELECT FROM bots WHERE workspace_id = w.id)`;
}
