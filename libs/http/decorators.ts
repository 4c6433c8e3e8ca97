import {
  applyDecorators,
  createParamDecorator,
  HttpCode,
  SerializeOptions,
  SetMetadata,
} from '@nestjs/common';
import { ApiBody, ApiConsumes, ApiExtension, ApiResponse, ApiSecurity } from '@nestjs/swagger';
import type { z } from 'zod';
import { ErrorBody } from '#contracts/common';
import type { Scope } from '#contracts/scopes';
import type { RoostRequest } from './actor.ts';

export const ACCESS_RULE = 'roost:access';

export interface Requirement {
  scope: Scope;
  /** A path parameter, such as `botId`, whose resource the caller must own rather than just see. */
  owner?: string;
  admin?: true;
  /** Operators' routes skip workspace membership, and do not exist for anyone else. */
  operator?: true;
}

export type AccessRule = Requirement | 'public';

function declare(rule: AccessRule): MethodDecorator {
  return applyDecorators(
    SetMetadata(ACCESS_RULE, rule),
    ApiExtension('x-access', rule),
    ApiResponse({ status: 'default', description: 'An error.', standardSchema: ErrorBody }),
  );
}

/** The caller needs the scope, and must be able to see everything that the path names. */
export function Requires(scope: Scope, more: Omit<Requirement, 'scope'> = {}): MethodDecorator {
  return applyDecorators(declare({ scope, ...more }), ApiSecurity('token'), ApiSecurity('session'));
}

/** No account needed. A test lists every such route. */
export function Public(): MethodDecorator {
  return declare('public');
}

/** Documents the reply, and strips whatever the schema does not list. */
export function Returns(schema: z.ZodType, status = 200): MethodDecorator {
  return applyDecorators(
    HttpCode(status),
    SerializeOptions({ schema }),
    ApiResponse({ status, description: 'Done.', standardSchema: schema }),
  );
}

export function ReturnsNothing(): MethodDecorator {
  return applyDecorators(HttpCode(204), ApiResponse({ status: 204, description: 'Done.' }));
}

export function ReturnsStream(contentType: string, description: string): MethodDecorator {
  const content = { [contentType]: { schema: { type: 'string', format: 'binary' } } };
  return applyDecorators(HttpCode(200), ApiResponse({ status: 200, description, content }));
}

/** The request's body is one file: read it with `readBody`. */
export function AcceptsFile(): MethodDecorator {
  return applyDecorators(
    ApiConsumes('application/octet-stream'),
    ApiBody({ schema: { type: 'string', format: 'binary' } }),
  );
}

export const CurrentActor = createParamDecorator(
  (_: unknown, context) => context.switchToHttp().getRequest<RoostRequest>().actor,
);

/** For routes under `workspaces/:workspaceId`. */
export const CurrentMember = createParamDecorator(
  (_: unknown, context) => context.switchToHttp().getRequest<RoostRequest>().member,
);

/** The workspace's and the bot's ids, for routes under `bots/:botId`. */
export const CurrentBot = createParamDecorator((_: unknown, context) => {
  const { workspaceId, botId } = context.switchToHttp().getRequest<RoostRequest>().params;
  return { workspaceId: workspaceId?.toLowerCase(), botId: botId?.toLowerCase() };
});
