import type { Writable } from 'node:stream';
import { unavailable } from '#errors';
import type { Service } from './child.ts';
import { startRole } from './roles.ts';

/** Stops everything in order on a signal, and replaces an API or a worker that dies. */
export class Supervisor {
  private readonly running = new Set<Service>();
  private readonly starting = new Set<Promise<unknown>>();
  private readonly outcome = Promise.withResolvers<void>();
  private stopping = false;
  readonly finished = this.outcome.promise;

  constructor() {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => this.outcome.resolve());
    // Nobody awaits it if starting fails first.
    this.finished.catch(() => {});
  }

  async watch<Started extends Service>(name: string, starting: Promise<Started>): Promise<Started> {
    const service = await this.track(starting);
    void service.exited.then(() =>
      this.outcome.reject(
        unavailable('service_stopped', `${name} stopped unexpectedly.`, 'Start Roost again.'),
      ),
    );
    return service;
  }

  async keep(
    role: 'api' | 'worker',
    env: NodeJS.ProcessEnv,
    log: Writable,
  ): Promise<Record<string, string | undefined>> {
    const started = await this.track(startRole(role, env, log));
    started.exited
      .then(() => {
        if (this.stopping) return undefined;
        console.error(`The ${role} stopped unexpectedly. Starting it again...`);
        return this.keep(role, env, log);
      })
      .catch(this.outcome.reject);
    return started.ready;
  }

  async stop(): Promise<void> {
    this.stopping = true;
    console.error('Stopping...');
    await Promise.allSettled(this.starting);
    for (const service of [...this.running].reverse()) await service.stop();
  }

  private track<Started extends Service>(starting: Promise<Started>): Promise<Started> {
    const tracked = starting
      .then((service) => {
        this.running.add(service);
        void service.exited.then(() => this.running.delete(service));
        return service;
      })
      .finally(() => this.starting.delete(tracked));
    this.starting.add(tracked);
    return tracked;
  }
}
