import { Controller, Get } from '@nestjs/common';
import { BOT_TEMPLATES, BotTemplate } from '#contracts/bot-templates';
import { listOf } from '#contracts/common';
import { Requires, Returns } from '#http';

@Controller('api/workspaces/:workspaceId/bot-templates')
export class BotTemplateController {
  @Get()
  @Requires('bots:read')
  @Returns(listOf(BotTemplate))
  list(): { items: BotTemplate[] } {
    return { items: BOT_TEMPLATES };
  }
}
