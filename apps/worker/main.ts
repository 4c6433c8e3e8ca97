import { NestFactory } from '@nestjs/core';
import { migrate } from '#db';
import { WorkerIdentity } from '#leases';
import { nestLogger, runProcess } from '#platform';
import { WorkerModule } from './worker.module.ts';

await runProcess(async (settings, log) => {
  await migrate(settings.databaseUrl);
  const identity = new WorkerIdentity(settings.dataDir);
  const worker = await NestFactory.createApplicationContext(WorkerModule.for(settings, log, identity), {
    logger: nestLogger(log),
    abortOnError: false,
  });
  log.info('the worker is ready', { workerId: identity.id });
  return { close: () => worker.close(), ready: { workerId: identity.id } };
});
