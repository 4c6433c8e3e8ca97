import { Controller, Get, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { listOf } from '#contracts/common';
import { Spender, SpenderQuery, UsageRange, UsageSummary } from '#contracts/usage';
import { CurrentMember, type Member, Requires, Returns, ReturnsStream, sendDownload } from '#http';
import { UsageExport } from './usage-export.ts';
import { UsageReport } from './usage-report.ts';

@Controller('api/workspaces/:workspaceId/usage')
export class UsageController {
  constructor(
    private readonly report: UsageReport,
    private readonly ledger: UsageExport,
  ) {}

  @Get()
  @Requires('usage:read')
  @Returns(UsageSummary)
  summary(
    @CurrentMember() member: Member,
    @Query({ schema: UsageRange }) range: UsageRange,
  ): Promise<UsageSummary> {
    return this.report.summary(member, range);
  }

  @Get('spenders')
  @Requires('usage:read')
  @Returns(listOf(Spender))
  async spenders(
    @CurrentMember() member: Member,
    @Query({ schema: SpenderQuery }) query: SpenderQuery,
  ): Promise<{ items: Spender[] }> {
    return { items: await this.report.spenders(member, query) };
  }

  @Get('export')
  @Requires('usage:read')
  @ReturnsStream('text/csv', 'One row for each paid call.')
  export(
    @CurrentMember() member: Member,
    @Query({ schema: UsageRange }) range: UsageRange,
    @Res() response: Response,
  ): Promise<void> {
    return sendDownload(response, {
      name: 'usage.csv',
      mimeType: 'text/csv',
      content: this.ledger.csv(member, range),
    });
  }
}
