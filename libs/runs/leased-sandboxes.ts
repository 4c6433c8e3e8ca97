import { Injectable } from '@nestjs/common';
import { type Caller, Helper } from '#helper';
import { HermesHost, type SandboxRequest } from '#hermes';
import { type HeldBot, Leases } from '#leases';

interface Launch<Started> {
  start(request: Omit<SandboxRequest, 'settings'>): Promise<Started>;
  stop(started: Started): void;
}

/** Gives a sandbox on a bot's home its helper socket. It keeps the lease while it runs, and ends with it. */
@Injectable()
export class LeasedSandboxes {
  constructor(
    private readonly host: HermesHost,
    private readonly helper: Helper,
    private readonly leases: Leases,
  ) {}

  /** `caller` is whom the helper takes the sandbox for. */
  async launch<Started extends { exited: Promise<unknown> }, Id extends string | undefined>(
    bot: HeldBot,
    conversationId: Id,
    launch: Launch<Started>,
  ): Promise<{ started: Started; caller: Caller & { conversationId: Id } }> {
    const { botId } = bot;
    const caller = { bot, home: this.host.home(botId), conversationId, run: undefined, latestRun: undefined };
    const socket = this.helper.socketFor(caller);
    const release = this.leases.retain(bot);
    const cleanUp = (): void => {
      socket.close();
      release();
    };
    try {
      const started = await launch.start({ botId, serve: (path) => socket.listen(path) });
      const stopListening = bot.whenInactive(() => launch.stop(started));
      void started.exited.then(stopListening).then(cleanUp);
      return { started, caller };
    } catch (error) {
      cleanUp();
      throw error;
    }
  }
}
