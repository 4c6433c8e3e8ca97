import { StandardSchemaSerializerInterceptor } from '@nestjs/common';
import { NestFactory, Reflector } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import compression from 'compression';
import type { Request, Response } from 'express';
import { z } from 'zod';
import { AccessGuard, ErrorFilter, jsonBodies, validationPipe } from '#http';
import { observeRequests } from '#metrics';
import { commaList, type Log, nestLogger, type Settings } from '#platform';
import { apiReference } from './api-reference.ts';
import { ApiModule } from './api.module.ts';
import { describeApi } from './openapi.ts';
import { browserProtections } from './protections.ts';
import { explainUnreadableRequests } from './unreadable-requests.ts';
import { serveWorkspace } from './workspace-files.ts';

const Proxies = z.object({ ROOST_TRUSTED_PROXIES: commaList });

export async function createApp(settings: Settings, log: Log): Promise<NestExpressApplication> {
  const app = await NestFactory.create<NestExpressApplication>(ApiModule.for(settings, log), {
    logger: nestLogger(log),
    bodyParser: false,
    abortOnError: false,
    forceCloseConnections: true,
  });
  app.set('trust proxy', settings.read(Proxies).ROOST_TRUSTED_PROXIES);
  app.set('etag', false);
  explainUnreadableRequests(app.getHttpServer());
  // Public files only: compressing a reply that holds both a secret and a visitor's text can reveal the secret.
  app.use(['/assets', '/api/reference', '/api/openapi.json'], compression());
  app.use(browserProtections(settings), jsonBodies, serveWorkspace());
  app.use(observeRequests(log));
  app.useGlobalGuards(app.get(AccessGuard));
  app.useGlobalPipes(validationPipe);
  app.useGlobalInterceptors(new StandardSchemaSerializerInterceptor(app.get(Reflector)));
  app.useGlobalFilters(new ErrorFilter(log));

  app.use('/api/reference', apiReference());
  let document: object | undefined;
  app.use('/api/openapi.json', (_: Request, response: Response) =>
    response.json((document ??= describeApi(app))),
  );
  return app;
}
