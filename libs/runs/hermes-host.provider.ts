import type { FactoryProvider } from '@nestjs/common';
import { HermesHost, type HermesLog, HostSettings } from '#hermes';
import { WorkerIdentity } from '#leases';
import { metrics } from '#metrics';
import { Log, Settings } from '#platform';
import { governSandboxes, LimitSettings } from '#sandbox';
import { ensureAgentPrograms } from '#toolchain';

export const hermesHostProvider: FactoryProvider<HermesHost> = {
  provide: HermesHost,
  inject: [Settings, Log, WorkerIdentity],
  async useFactory(settings: Settings, log: Log, worker: WorkerIdentity) {
    await governSandboxes({
      owner: worker.id.slice(0, 8),
      limits: settings.read(LimitSettings),
      onBreach(limit) {
        metrics.sandboxBreaches.inc({ limit });
        log.warn('a sandbox passed a limit', { limit });
      },
      onProblem: (error) => log.error("a sandbox's limits could not be checked", { error }),
    });
    const fieldsOf = ({ err, ...rest }: { err?: unknown }): Record<string, unknown> => ({
      ...rest,
      error: err,
    });
    const hermesLog: HermesLog = {
      warn: (details, message) => log.warn(message, fieldsOf(details)),
      debug: (details, message) => log.debug(message, fieldsOf(details)),
    };
    return HermesHost.start({
      agentPrefix: await ensureAgentPrograms((line) => log.info(line)),
      dataDir: settings.dataDir,
      ...settings.read(HostSettings),
      log: hermesLog,
    });
  },
};
