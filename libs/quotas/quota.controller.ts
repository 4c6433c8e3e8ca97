import { Body, Controller, Get, Param, Patch } from '@nestjs/common';
import { Id, listOf } from '#contracts/common';
import { Quota, QuotaChange } from '#contracts/quotas';
import { TenantDb } from '#db';
import { notFound } from '#errors';
import { Requires, Returns } from '#http';
import { Quotas } from './quotas.ts';

const QuotaList = listOf(Quota);

@Controller('api')
export class QuotaController {
  constructor(
    private readonly db: TenantDb,
    private readonly quotas: Quotas,
  ) {}

  @Get('workspaces/:workspaceId/quotas')
  @Requires('usage:read', { admin: true })
  @Returns(QuotaList)
  readOwn(@Param('workspaceId') id: string): Promise<{ items: Quota[] }> {
    return this.change(id, {});
  }

  @Get('admin/workspaces/:workspaceId/quotas')
  @Requires('admin', { operator: true })
  @Returns(QuotaList)
  read(@Param('workspaceId', { schema: Id }) id: string): Promise<{ items: Quota[] }> {
    return this.change(id, {});
  }

  @Patch('admin/workspaces/:workspaceId/quotas')
  @Requires('admin', { operator: true })
  @Returns(QuotaList)
  change(
    @Param('workspaceId', { schema: Id }) id: string,
    @Body({ schema: QuotaChange }) change: QuotaChange,
  ): Promise<{ items: Quota[] }> {
    return this.db.run(id, async (tx) => {
      if (!(await tx.workspace.count({ where: { id } }))) throw notFound('workspace');
      await this.quotas.change(tx, id, change);
      return { items: await this.quotas.list(tx, id) };
    });
  }
}
