import { Module } from '@nestjs/common';
import { BotsModule } from '#bots';
import { AdminController } from './admin.controller.ts';
import { Fleet } from './fleet.ts';
import { People } from './people.ts';
import { WorkspaceDirectory } from './workspace-directory.ts';

@Module({ providers: [Fleet], exports: [Fleet] })
export class AdminModule {}

@Module({
  imports: [AdminModule, BotsModule],
  controllers: [AdminController],
  providers: [People, WorkspaceDirectory],
})
export class AdminApiModule {}
