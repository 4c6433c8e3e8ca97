import { createParamDecorator } from '@nestjs/common';
import type { RoostRequest } from '#http';

/** The `BotRef` that the route's path names. */
export const CurrentBot = createParamDecorator((_: unknown, context) => {
  const { workspaceId, botId } = context.switchToHttp().getRequest<RoostRequest>().params;
  return { workspaceId: workspaceId?.toLowerCase(), botId: botId?.toLowerCase() };
});
