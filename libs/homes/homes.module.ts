import { Module } from '@nestjs/common';
import { BotsModule } from '#bots';
import { RunsWorkerModule } from '#runs';
import { FileController } from './file.controller.ts';
import { HomeLimits } from './home-limits.ts';
import { TimelineController } from './timeline.controller.ts';
import { ChangeAccess, TimelineService } from './timeline.service.ts';
import { callHandlers } from './worker/call-handlers.ts';
import { GarbageCollector, GarbageSweep, SnapshotEraser, StaleCopySweep } from './worker/clean-up.ts';
import { DeletedConversations } from './worker/deleted-conversations.ts';
import { Engine } from './worker/engine.ts';
import { HomeEdits } from './worker/home-edits.ts';
import { HomeFiles } from './worker/home-files.ts';
import { Knowledge, KnowledgePlanner } from './worker/knowledge.ts';
import { LocalCopies } from './worker/local-copies.ts';
import { OpenHomes } from './worker/open-homes.ts';
import { SavedFiles } from './worker/saved-files.ts';
import { Snapshots } from './worker/snapshots.ts';
import { TimeTravel } from './worker/time-travel.ts';
import { HeldHomeSweep, HomeLifecycle, SaveHandler } from './worker/triggers.ts';

@Module({
  controllers: [FileController, TimelineController],
  providers: [ChangeAccess, HomeLimits, TimelineService],
})
export class HomesApiModule {}

@Module({
  imports: [BotsModule, RunsWorkerModule],
  providers: [
    ...callHandlers,
    DeletedConversations,
    Engine,
    GarbageCollector,
    GarbageSweep,
    HeldHomeSweep,
    HomeEdits,
    HomeFiles,
    HomeLifecycle,
    HomeLimits,
    Knowledge,
    KnowledgePlanner,
    LocalCopies,
    OpenHomes,
    SavedFiles,
    SaveHandler,
    SnapshotEraser,
    Snapshots,
    StaleCopySweep,
    TimeTravel,
  ],
  exports: [HomeEdits, HomeLimits, SavedFiles],
})
export class HomesWorkerModule {}
