import type { INestApplication } from '@nestjs/common';
import { DocumentBuilder, type OpenAPIObject, SwaggerModule } from '@nestjs/swagger';

export function describeApi(app: INestApplication): OpenAPIObject {
  const about = new DocumentBuilder()
    .setOpenAPIVersion('3.1.0')
    .setTitle('Roost')
    .setDescription('Managed hosting for Hermes agents.')
    .setVersion('1')
    .addBearerAuth({ type: 'http', scheme: 'bearer', bearerFormat: 'API token' }, 'token')
    .addCookieAuth('roost_session', undefined, 'session')
    .build();
  const document = SwaggerModule.createDocument(app, about);
  declarePathParameters(document);
  return document;
}

/** Handlers never read most identifiers in their path, which the access guard checks, so Nest does not see them. */
function declarePathParameters(document: OpenAPIObject): void {
  for (const [path, item] of Object.entries(document.paths)) {
    const identifiers = [...path.matchAll(/{(\w+Id)}/g)].map(([, name = '']) => name);
    for (const operation of [item.get, item.post, item.put, item.patch, item.delete]) {
      if (!operation) continue;
      const others = (operation.parameters ?? []).filter(
        (given) => !('name' in given && identifiers.includes(given.name)),
      );
      const schema = { type: 'string', format: 'uuid' };
      operation.parameters = [
        ...identifiers.map((name) => ({ name, in: 'path' as const, required: true, schema })),
        ...others,
      ];
    }
  }
}
