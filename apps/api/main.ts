import type { Server } from 'node:http';
import { SignUpService } from '#accounts';
import { migrate } from '#db';
import { conflict } from '#errors';
import { runProcess } from '#platform';
import { SshServer } from '#ssh';
import { createApp } from './app.ts';

await runProcess(async (settings, log) => {
  await migrate(settings.databaseUrl);
  const app = await createApp(settings, log);
  // Longer than a balancer or a client keeps an idle connection, or a request could meet one that is closing.
  (app.getHttpServer() as Server).keepAliveTimeout = 75_000;
  await app.listen(settings.port, settings.host).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EADDRINUSE') throw error;
    throw conflict(
      'port_in_use',
      `Port ${settings.port} is in use.`,
      'Choose another: npm start -- --port 4601',
    );
  });
  await app.get(SshServer).listen();
  log.info('the API is ready', { url: settings.publicUrl });
  const setupUrl = await app.get(SignUpService).setupUrl();
  // A parent shows the link itself, which keeps it out of the log file.
  if (setupUrl && !process.send) log.warn('create the first account with this one-time link', { setupUrl });
  return { close: () => app.close(), ready: { url: settings.publicUrl, setupUrl } };
});
