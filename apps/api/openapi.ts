import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, type OpenAPIObject, SwaggerModule } from '@nestjs/swagger';
import type { AccessRule } from '#http';
import { topicOf, TOPICS } from './api-topics.ts';

type Operation = NonNullable<OpenAPIObject['paths'][string]['get']>;

const INTRODUCTION = `Managed hosting for Hermes agents.

**Try it out** acts as whoever is signed in to this browser. A program sends a token from \`roost tokens create\`, which
**Authorize** also takes. \`GET /api/me\` gives the ids of your workspaces.

Every error has a \`code\`, a \`message\` and a \`fix\`. While a list has a \`nextCursor\`, pass it as \`cursor\` for the next page.`;

export function describeApi(app: INestApplication): OpenAPIObject {
  const about = new DocumentBuilder()
    .setOpenAPIVersion('3.1.0')
    .setTitle('Roost')
    .setDescription(INTRODUCTION)
    .setVersion('1')
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'API token' }, 'token')
    .addCookieAuth('roost_session', undefined, 'session')
    .build();
  const document = SwaggerModule.createDocument(app, about);
  document.tags = Object.keys(TOPICS).map((name) => ({ name }));
  for (const [path, item] of Object.entries(document.paths)) {
    for (const operation of [item.get, item.post, item.put, item.patch, item.delete]) {
      if (!operation) continue;
      declarePathParameters(path, operation);
      explain(path, operation);
    }
  }
  return JSON.parse(JSON.stringify(document, withoutSpelledOutFormats)) as OpenAPIObject;
}

/** Handlers never read most identifiers in their path, which the access guard checks, so Nest does not see them. */
function declarePathParameters(path: string, operation: Operation): void {
  const identifiers = [...path.matchAll(/{(\w+Id)}/g)].map(([, name = '']) => name);
  const others = (operation.parameters ?? []).filter(
    (given) => !('name' in given && identifiers.includes(given.name)),
  );
  const schema = { type: 'string', format: 'uuid' };
  operation.parameters = [
    ...identifiers.map((name) => ({ name, in: 'path' as const, required: true, schema })),
    ...others,
  ];
}

/** Its section, its handler's name in words, and who may call it. */
function explain(path: string, operation: Operation): void {
  const [controller = '', handler = ''] = operation.operationId?.split('Controller_') ?? [];
  operation.tags = [topicOf(path, controller)];
  operation.summary ??= handler.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  const rule = Reflect.get(operation, 'x-access') as AccessRule;
  operation.description = [operation.description, describeAccess(rule)].filter(Boolean).join('\n\n');
}

function describeAccess(rule: AccessRule): string {
  if (rule === 'public') return 'It needs no API token.';
  const { scope, operator, admin, owner } = rule;
  return [
    `It needs the scope \`${scope}\`.`,
    operator && 'Only operators may call it.',
    admin && "Only the workspace's admins may call it.",
    owner && `Only the owner of \`${owner}\` may call it.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Zod also gives these formats as long patterns, from which the reference would make absurd examples. */
function withoutSpelledOutFormats(this: { format?: unknown }, key: string, value: unknown): unknown {
  const isSpelledOut = key === 'pattern' && ['uuid', 'date', 'date-time'].includes(this.format as string);
  return isSpelledOut ? undefined : value;
}
