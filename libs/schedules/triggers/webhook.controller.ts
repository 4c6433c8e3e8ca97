import { Controller, Param, Post, Req } from '@nestjs/common';
import type { Request } from 'express';
import { WebhookReceipt } from '#contracts/schedules';
import { AcceptsFile, Public, Returns } from '#http';
import { WebhookIntake } from './webhook-intake.ts';

@Controller('api/hooks')
export class WebhookController {
  constructor(private readonly intake: WebhookIntake) {}

  @Post(':secret')
  @Public()
  @AcceptsFile()
  @Returns(WebhookReceipt, 202)
  receive(@Param('secret') secret: string, @Req() request: Request): Promise<WebhookReceipt> {
    return this.intake.receive(secret, request);
  }
}
