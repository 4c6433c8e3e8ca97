import { Module } from '@nestjs/common';
import { MailerModule } from '#mailer';
import { MailRoute, NoticeDelivery, NoticeRetention } from './notice-delivery.ts';
import { NoticeController } from './notice.controller.ts';
import { NoticeAccess, NoticeService } from './notice.service.ts';
import { Notices } from './notices.ts';
import { WebhookRoute, Webhooks } from './webhooks.ts';

@Module({ providers: [Notices], exports: [Notices] })
export class NoticesModule {}

@Module({
  imports: [MailerModule],
  controllers: [NoticeController],
  providers: [NoticeAccess, NoticeService, Webhooks],
})
export class NoticesApiModule {}

@Module({
  imports: [MailerModule],
  providers: [MailRoute, NoticeDelivery, NoticeRetention, WebhookRoute, Webhooks],
})
export class NoticesWorkerModule {}
