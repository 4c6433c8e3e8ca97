import { Inject, type Type } from '@nestjs/common';
import { Extends } from '#platform';
import { type BotCall, type BotCallHandler, botCallHandlers } from './bot-call.ts';
import type { HeldBot } from './held-bot.ts';

/** A provider for a handler that only passes its call on to a service. */
export function handleBotCall<Service, Input, Output>(
  call: BotCall<Input, Output>,
  serviceType: Type<Service>,
  answer: (service: Service, bot: HeldBot, input: Input, body: AsyncIterable<Buffer>) => Promise<Output>,
): Type<BotCallHandler<Input, Output>> {
  @Extends(botCallHandlers)
  class Handler implements BotCallHandler<Input, Output> {
    readonly call = call;

    constructor(@Inject(serviceType) private readonly service: Service) {}

    handle(bot: HeldBot, input: Input, body: AsyncIterable<Buffer>): Promise<Output> {
      return answer(this.service, bot, input, body);
    }
  }
  return Handler;
}
