import { Body, Controller, Delete, Get, Param, Patch, Post } from '@nestjs/common';
import { NewSshKey, SshAccess, SshChange, SshKey } from '#contracts/ssh';
import { CurrentBot, Requires, Returns, ReturnsNothing } from '#http';
import type { BotRef } from '#leases';
import { SshService } from './ssh.service.ts';

@Controller('api/workspaces/:workspaceId/bots/:botId/ssh')
export class SshController {
  constructor(private readonly ssh: SshService) {}

  @Get()
  @Requires('bots:read', { owner: 'botId' })
  @Returns(SshAccess)
  show(@CurrentBot() bot: BotRef): Promise<SshAccess> {
    return this.ssh.show(bot);
  }

  @Patch()
  @Requires('ssh:write', { owner: 'botId' })
  @ReturnsNothing()
  switch(@CurrentBot() bot: BotRef, @Body({ schema: SshChange }) { enabled }: SshChange): Promise<void> {
    return this.ssh.switch(bot, enabled);
  }

  @Post('keys')
  @Requires('ssh:write', { owner: 'botId' })
  @Returns(SshKey, 201)
  addKey(@CurrentBot() bot: BotRef, @Body({ schema: NewSshKey }) key: NewSshKey): Promise<SshKey> {
    return this.ssh.addKey(bot, key);
  }

  @Delete('keys/:sshKeyId')
  @Requires('ssh:write', { owner: 'botId' })
  @ReturnsNothing()
  removeKey(@CurrentBot() bot: BotRef, @Param('sshKeyId') id: string): Promise<void> {
    return this.ssh.removeKey(bot, id);
  }
}
