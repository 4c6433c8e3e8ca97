import { Module } from '@nestjs/common';
import { ActivityModule } from '#activity';
import { BotsModule } from '#bots';
import { ToolsetsWorkerModule } from '#toolsets';
import { KeyRevoker } from './key-revoker.ts';
import { Logins } from './logins.ts';
import { ShellHandler } from './shell-handler.ts';
import { SshServer } from './ssh-server.ts';
import { SshController } from './ssh.controller.ts';
import { SshKeyAccess, SshService } from './ssh.service.ts';

@Module({
  imports: [ActivityModule, BotsModule],
  controllers: [SshController],
  providers: [KeyRevoker, Logins, SshKeyAccess, SshServer, SshService],
})
export class SshApiModule {}

@Module({ imports: [ToolsetsWorkerModule], providers: [ShellHandler] })
export class SshWorkerModule {}
