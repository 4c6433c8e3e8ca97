import { RoostError } from '#errors';
import { Log } from './log.ts';
import { Settings } from './settings.ts';

/** After the drain, for saving homes and giving leases back. A stop that takes longer waits for something that is gone. */
const HAND_OVER_SECONDS = 60;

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

    let isStopping = false;
    const stop = (): void => {
      if (isStopping) return;
      isStopping = true;
      const seconds = settings.drainSeconds + HAND_OVER_SECONDS;
      setTimeout(() => {
        log.error('this process did not stop in time, and ends as if it had crashed', { seconds });
        process.exit(1);
      }, seconds * 1000);
      void started.close().finally(() => process.exit());
    };
    for (const event of ['SIGINT', 'SIGTERM', 'disconnect']) process.on(event, stop);
    process.send?.({ ready: started.ready ?? {} });
  } catch (error) {
    console.error(error instanceof RoostError ? `${error.message}\n${error.fix}` : error);
    process.exit(1);
  }
}
