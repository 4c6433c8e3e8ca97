import { RoostError } from '#errors';
import { Log } from './log.ts';
import { Settings } from './settings.ts';

/** With its parent gone, nothing would end a process whose stop waits for a service that went too. */
const ORPHAN_GRACE_MS = 120_000;

interface Started {
  close(): Promise<void>;
  /** Told to the parent process, if there is one, once this process is ready. */
  ready?: Record<string, unknown>;
}

/** The life of the API or a worker: start, tell the parent, and stop cleanly on a signal. */
export async function runProcess(start: (settings: Settings, log: Log) => Promise<Started>): Promise<void> {
  try {
    const settings = new Settings(process.env);
    const log = Log.create(settings);
    // One tenant's stray rejection must not take every other tenant's runs with it.
    process.on('unhandledRejection', (error) => log.error('unhandled rejection', { error }));
    const started = await start(settings, log);

    let stopping: Promise<void> | undefined;
    const stop = (): void => {
      stopping ??= started.close().finally(() => process.exit());
    };
    const stopAsOrphan = (): void => {
      setTimeout(() => process.exit(1), ORPHAN_GRACE_MS);
      stop();
    };
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, stop);
    process.on('disconnect', stopAsOrphan);
    process.send?.({ ready: started.ready ?? {} });
  } catch (error) {
    console.error(error instanceof RoostError ? `${error.message}\n${error.fix}` : error);
    process.exit(1);
  }
}
