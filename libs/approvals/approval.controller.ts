import { Body, Controller, Get, Param, Post, Put, Query } from '@nestjs/common';
import { Approval, ApprovalQuery, Decision, DecisionResult, Decisions, Pause } from '#contracts/approvals';
import { listOf, pageOf } from '#contracts/common';
import type { Page } from '#db';
import { RoostError } from '#errors';
import { CurrentMember, describeCredential, type Member, Requires, Returns, ReturnsNothing } from '#http';
import { Approvals, type Decider } from './approvals.ts';
import { ApprovalInbox } from './inbox.ts';
import { PauseSwitch } from './pause.ts';

function asDecider(member: Member): Decider {
  const { workspaceId, userId, credential } = member;
  return { workspaceId, userId, from: describeCredential(member), clientId: credential.id };
}

@Controller('api/workspaces/:workspaceId/approvals')
export class ApprovalController {
  constructor(
    private readonly approvals: Approvals,
    private readonly inbox: ApprovalInbox,
  ) {}

  @Get()
  @Requires('approvals:read')
  @Returns(pageOf(Approval))
  list(
    @CurrentMember() member: Member,
    @Query({ schema: ApprovalQuery }) query: ApprovalQuery,
  ): Promise<Page<Approval>> {
    return this.inbox.list(member, query);
  }

  @Get(':approvalId')
  @Requires('approvals:read')
  @Returns(Approval)
  show(@CurrentMember() member: Member, @Param('approvalId') id: string): Promise<Approval> {
    return this.inbox.show(member, id);
  }

  @Put(':approvalId/decision')
  @Requires('approvals:decide', { owner: 'approvalId' })
  @Returns(Approval)
  async decide(
    @CurrentMember() member: Member,
    @Param('approvalId') id: string,
    @Body({ schema: Decision }) decision: Decision,
  ): Promise<Approval> {
    await this.approvals.decide(id, decision, asDecider(member));
    return this.inbox.show(member, id);
  }

  /** Each is decided by itself: one that is void or already answered does not hold up the others. */
  @Post('decisions')
  @Requires('approvals:decide')
  @Returns(listOf(DecisionResult))
  async decideSeveral(
    @CurrentMember() member: Member,
    @Body({ schema: Decisions }) { ids, ...decision }: Decisions,
  ): Promise<{ items: DecisionResult[] }> {
    const items: DecisionResult[] = [];
    for (const id of ids) {
      try {
        await this.approvals.decide(id, decision, asDecider(member));
        items.push({ id, error: null });
      } catch (error) {
        if (!(error instanceof RoostError)) throw error;
        items.push({ id, error: { code: error.code, message: error.message, fix: error.fix } });
      }
    }
    return { items };
  }
}

@Controller('api/workspaces/:workspaceId/bots/:botId/pause')
export class PauseController {
  constructor(private readonly pauses: PauseSwitch) {}

  @Get()
  @Requires('bots:read')
  @Returns(Pause)
  async show(@CurrentMember() { workspaceId }: Member, @Param('botId') botId: string): Promise<Pause> {
    return { paused: await this.pauses.isPaused({ workspaceId, botId }) };
  }

  @Put()
  @Requires('bots:write', { owner: 'botId' })
  @ReturnsNothing()
  set(
    @CurrentMember() { workspaceId }: Member,
    @Param('botId') botId: string,
    @Body({ schema: Pause }) { paused }: Pause,
  ): Promise<void> {
    return paused ? this.pauses.pause({ workspaceId, botId }) : this.pauses.resume({ workspaceId, botId });
  }
}
