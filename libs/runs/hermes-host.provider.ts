import type { FactoryProvider } from '@nestjs/common';
import { HermesHost, type HermesLog, HostSettings } from '#hermes';
import { Log, Settings } from '#platform';
import { ensureAgentPrograms } from '#toolchain';

export const hermesHostProvider: FactoryProvider<HermesHost> = {
  provide: HermesHost,
  inject: [Settings, Log],
  async useFactory(settings: Settings, log: Log) {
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
