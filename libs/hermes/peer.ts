import { messageOf, type RoostError, unavailable } from '#errors';
import { AcpConnection } from './acp-connection.ts';
import type { HermesLog, HermesProcess } from './hermes-process.ts';

/** A Hermes in its sandbox, from the first frame until no process is left. */
export abstract class HermesPeer {
  readonly startedBy: 'fork' | 'cold';
  /** Resolves, and never rejects, once no process of the sandbox is left. */
  readonly exited: Promise<void>;
  readonly #process: HermesProcess;
  readonly #acp: AcpConnection;
  readonly #onDeath = new Set<(error: RoostError) => void>();
  #death: RoostError | undefined;
  #closing = false;
  #hasAnswered = false;

  constructor(process: HermesProcess, log: HermesLog, cleanUp: () => Promise<void>) {
    this.#process = process;
    this.startedBy = process.startedBy;
    this.#acp = new AcpConnection(process.stdin, process.stdout, {
      notification: (method, params) => this.notified?.(method, params),
      request: (method, params) => this.asked(method, params),
    });
    this.exited = this.#acp.closed.then(async (fault) => {
      process.sandbox.kill();
      await process.sandbox.exited;
      process.stdin.destroy();
      process.stdout.destroy();
      await cleanUp();
      if (!this.#closing) log.debug({ err: fault }, 'Hermes ended by itself');
      this.#death =
        process.sandbox.breach() ??
        unavailable(
          'agent_died',
          `The bot's process ended${fault ? `: ${messageOf(fault).slice(0, 200)}` : ' unexpectedly.'}`,
          'Send the message again.',
          // Once it is at work, Hermes logs the customer's words, which must stay out of the operator's log.
          this.#hasAnswered ? undefined : new Error(process.lastWords()),
        );
      for (const reject of this.#onDeath) reject(this.#death);
    });
  }

  get alive(): boolean {
    return !this.#death && !this.#closing;
  }

  /** Whether a process that the bot started is still running. */
  hasBackgroundWork(): boolean {
    // The first process and Hermes, and beside a forked Hermes the shell that holds its sandbox open.
    const resident = this.startedBy === 'fork' ? 3 : 2;
    return (
      this.alive && this.#process.sandbox.processes().filter(({ name }) => name !== 'socat').length > resident
    );
  }

  pids(): number[] {
    return this.#process.sandbox.pids();
  }

  close(): Promise<void> {
    this.#closing = true;
    this.#process.sandbox.kill();
    return this.exited;
  }

  protected notified?(method: string, params: unknown): void;

  /** Resolves to undefined for a method that is not served. */
  protected abstract asked(method: string, params: unknown): Promise<object | undefined>;

  protected notify(method: string, params: object): void {
    this.#acp.notify(method, params);
  }

  protected async request(method: string, params: object): Promise<unknown> {
    if (this.#death) throw this.#death;
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    this.#onDeath.add(reject);
    this.#acp.request(method, params).then(resolve, (error: unknown) => {
      reject(
        unavailable('agent_failed', `Hermes refused ${method}: ${messageOf(error)}`, 'Try again.', error),
      );
    });
    const reply = await promise.finally(() => this.#onDeath.delete(reject));
    this.#hasAnswered = true;
    return reply;
  }
}
