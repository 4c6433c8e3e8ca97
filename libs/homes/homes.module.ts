import { Module } from '@nestjs/common';
import { BotsModule } from '#bots';
import { RunsWorkerModule } from '#runs';
import { HomeEdits } from './home-edits.ts';
import { KnowledgePlanner } from './knowledge.ts';

@Module({
  imports: [BotsModule, RunsWorkerModule],
  providers: [HomeEdits, KnowledgePlanner],
  exports: [HomeEdits],
})
export class HomesWorkerModule {}
