import { Body, Controller, Delete, Get, Param, Patch, Post, Query } from '@nestjs/common';
import {
  AdminPerson,
  AdminSearch,
  AdminWorker,
  AdminWorkspace,
  ChangedPerson,
  FailedJob,
  PersonChange,
  Queues,
  WorkerChange,
  WorkspaceStanding,
} from '#contracts/admin';
import { Id, listOf, pageOf } from '#contracts/common';
import type { Page } from '#db';
import { type Actor, CurrentActor, Requires, Returns, ReturnsNothing } from '#http';
import { Fleet } from './fleet.ts';
import { People } from './people.ts';
import { WorkspaceDirectory } from './workspace-directory.ts';

const ForOperators = (): MethodDecorator => Requires('admin', { operator: true });

@Controller('api/admin')
export class AdminController {
  constructor(
    private readonly fleet: Fleet,
    private readonly workspaces: WorkspaceDirectory,
    private readonly people: People,
  ) {}

  @Get('workers')
  @ForOperators()
  @Returns(listOf(AdminWorker))
  async listWorkers(): Promise<{ items: AdminWorker[] }> {
    return { items: await this.fleet.workers() };
  }

  @Patch('workers/:workerId')
  @ForOperators()
  @ReturnsNothing()
  changeWorker(
    @Param('workerId', { schema: Id }) id: string,
    @Body({ schema: WorkerChange }) { draining }: WorkerChange,
  ): Promise<void> {
    return this.fleet.setDraining(id, draining);
  }

  @Get('queues')
  @ForOperators()
  @Returns(Queues)
  queues(): Promise<Queues> {
    return this.fleet.queues();
  }

  @Get('failed-jobs')
  @ForOperators()
  @Returns(listOf(FailedJob))
  async listFailedJobs(): Promise<{ items: FailedJob[] }> {
    return { items: await this.fleet.failedJobs() };
  }

  @Post('failed-jobs/:jobId/retry')
  @ForOperators()
  @ReturnsNothing()
  retryJob(@Param('jobId') id: string): Promise<void> {
    return this.fleet.retry(id);
  }

  @Delete('failed-jobs/:jobId')
  @ForOperators()
  @ReturnsNothing()
  discardJob(@Param('jobId') id: string): Promise<void> {
    return this.fleet.discard(id);
  }

  @Get('workspaces')
  @ForOperators()
  @Returns(pageOf(AdminWorkspace))
  listWorkspaces(@Query({ schema: AdminSearch }) query: AdminSearch): Promise<Page<AdminWorkspace>> {
    return this.workspaces.list(query);
  }

  @Get('workspaces/:workspaceId')
  @ForOperators()
  @Returns(AdminWorkspace)
  showWorkspace(@Param('workspaceId', { schema: Id }) id: string): Promise<AdminWorkspace> {
    return this.workspaces.show(id);
  }

  @Patch('workspaces/:workspaceId')
  @ForOperators()
  @Returns(AdminWorkspace)
  changeWorkspace(
    @CurrentActor() operator: Actor,
    @Param('workspaceId', { schema: Id }) id: string,
    @Body({ schema: WorkspaceStanding }) { suspended }: WorkspaceStanding,
  ): Promise<AdminWorkspace> {
    return this.workspaces.setSuspended(operator.userId, id, suspended);
  }

  @Get('people')
  @ForOperators()
  @Returns(pageOf(AdminPerson))
  listPeople(@Query({ schema: AdminSearch }) query: AdminSearch): Promise<Page<AdminPerson>> {
    return this.people.list(query);
  }

  @Patch('people/:userId')
  @ForOperators()
  @Returns(ChangedPerson)
  changePerson(
    @CurrentActor() operator: Actor,
    @Param('userId', { schema: Id }) id: string,
    @Body({ schema: PersonChange }) change: PersonChange,
  ): Promise<ChangedPerson> {
    return this.people.change(operator.userId, id, change);
  }

  @Delete('people/:userId/second-factor')
  @ForOperators()
  @ReturnsNothing()
  resetSecondFactor(
    @CurrentActor() operator: Actor,
    @Param('userId', { schema: Id }) id: string,
  ): Promise<void> {
    return this.people.resetSecondFactor(operator.userId, id);
  }
}
