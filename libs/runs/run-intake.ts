import { RunQueue, runBot } from '#conversations';
import { TenantDb } from '#db';
import { RoostError } from '#errors';
import { type BotRef, Leases, WorkerPresence } from '#leases';
import { Extends } from '#platform';
import { type JobHandler, jobHandlers } from '#queue';
import { RunDispatcher } from './run-dispatcher.ts';

/** The quick way that work reaches a bot. */
@Extends(jobHandlers)
export class RunBotHandler implements JobHandler<BotRef> {
  readonly job = runBot;

  constructor(
    private readonly dispatcher: RunDispatcher,
    private readonly leases: Leases,
    private readonly presence: WorkerPresence,
    private readonly db: TenantDb,
    private readonly queue: RunQueue,
  ) {}

  async handle(bot: BotRef): Promise<void> {
    if (this.presence.draining && !this.leases.find(bot.botId)) return;
    try {
      await this.dispatcher.attend(bot);
    } catch (error) {
      if (!(error instanceof RoostError) || !['held_elsewhere', 'not_found'].includes(error.code))
        throw error;
      if (error.code === 'held_elsewhere')
        (await this.db.run(bot.workspaceId, (tx) => this.queue.prepareJob(tx, bot)))();
    }
  }
}
