import type { Log } from '#platform';

const RETRY_MS = 2000;

/** Runs one piece of work at a time, and again if it was poked meanwhile. It costs nothing while idle. */
export class Pump {
  private running: Promise<void> | undefined;
  private poked = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly what: string,
    /** Returns the milliseconds after which it wants to run again, or Infinity. */
    private readonly work: () => Promise<number>,
    private readonly signal: AbortSignal,
    private readonly log: Log,
  ) {}

  poke(): void {
    this.poked = true;
    this.running ??= this.run();
  }

  /** After the signal has aborted: resolves once the last piece of work has ended. */
  async settled(): Promise<void> {
    clearTimeout(this.timer);
    await this.running;
  }

  private async run(): Promise<void> {
    clearTimeout(this.timer);
    // Lets `poke` note this run before it can end.
    await Promise.resolve();
    let waitMs = Infinity;
    while ((this.poked || waitMs <= 0) && !this.signal.aborted) {
      this.poked = false;
      waitMs = await this.work().catch((error: unknown) => {
        if (!this.signal.aborted) this.log.warn(`${this.what} will be tried again`, { error });
        return RETRY_MS;
      });
    }
    this.running = undefined;
    if (waitMs < Infinity && !this.signal.aborted) this.timer = setTimeout(() => this.poke(), waitMs).unref();
  }
}
