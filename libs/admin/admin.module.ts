import { Module } from '@nestjs/common';
import { AccountsModule } from '#accounts';
import { BotsModule } from '#bots';
import { NoticesModule } from '#notices';
import { AdminController } from './admin.controller.ts';
import { Deactivation } from './deactivation.ts';
import { Fleet } from './fleet.ts';
import { People } from './people.ts';
import { WorkspaceDirectory } from './workspace-directory.ts';

@Module({ providers: [Fleet], exports: [Fleet] })
export class AdminModule {}

@Module({
  imports: [AccountsModule, AdminModule, BotsModule, NoticesModule],
  controllers: [AdminController],
  providers: [Deactivation, People, WorkspaceDirectory],
})
export class AdminApiModule {}
