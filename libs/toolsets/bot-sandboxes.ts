import { requireUnpaused } from '#approvals';
import type { Caller } from '#helper';
import { type AgentSettings, HermesHost, type HermesTools, type SandboxRequest } from '#hermes';
import type { HeldBot } from '#leases';
import { AgentPlans, LeasedSandboxes, type SleepHook, sleepHooks } from '#runs';
import { Extends } from '#platform';
import type { Sandbox } from '#sandbox';

export type Program = { command: string; args: string[] } & Pick<AgentSettings, 'env' | 'files' | 'mounts'>;

export interface OpenTools {
  tools: HermesTools;
  /** Whom the helper takes the sandbox for. */
  caller: Caller;
  /** Once `AgentPlans.of(bot)` has another `firmDigest`, close these and open them again. */
  planDigest: string;
}

/** Sandboxes that serve no conversation. Each keeps the bot's lease while it runs, and ends with it. Worker only. */
@Extends(sleepHooks)
export class BotSandboxes implements SleepHook {
  private readonly running = new Set<{ botId: string; stop(): void; exited: Promise<unknown> }>();

  constructor(
    private readonly host: HermesHost,
    private readonly plans: AgentPlans,
    private readonly sandboxes: LeasedSandboxes,
  ) {}

  /** The built-in tools that the bot has on. */
  async openTools(bot: HeldBot): Promise<OpenTools> {
    const { started, ...rest } = await this.start(
      bot,
      (request) => this.host.openTools(request),
      (tools) => void tools.close(),
    );
    return { tools: started, ...rest };
  }

  /** Any program, with the bot's home, variables and helper. */
  async spawn(bot: HeldBot, { command, args, env, files, mounts = [] }: Program): Promise<Sandbox> {
    const spawn = ({ settings: own, ...request }: SandboxRequest): Promise<Sandbox> => {
      const settings = {
        ...own,
        env: { ...own.env, ...env },
        files: { ...own.files, ...files },
        mounts: [...(own.mounts ?? []), ...mounts],
      };
      return this.host.spawn({ ...request, settings }, command, args);
    };
    return (await this.start(bot, spawn, (sandbox) => sandbox.kill())).started;
  }

  async sleep(bot: HeldBot): Promise<void> {
    const own = [...this.running].filter(({ botId }) => botId === bot.botId);
    for (const sandbox of own) sandbox.stop();
    await Promise.all(own.map(({ exited }) => exited));
  }

  private async start<Started extends { exited: Promise<unknown> }>(
    bot: HeldBot,
    launch: (request: SandboxRequest) => Promise<Started>,
    stop: (started: Started) => void,
  ): Promise<Omit<OpenTools, 'tools'> & { started: Started }> {
    await requireUnpaused(bot);
    const { settings, firmDigest } = await this.plans.of(bot);
    const { started, caller } = await this.sandboxes.launch(bot, undefined, {
      start: (request) => launch({ ...request, settings }),
      stop,
    });
    const entry = { botId: bot.botId, stop: () => stop(started), exited: started.exited };
    this.running.add(entry);
    void started.exited.then(() => this.running.delete(entry));
    return { started, caller, planDigest: firmDigest };
  }
}
