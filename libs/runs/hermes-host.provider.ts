import type { FactoryProvider } from '@nestjs/common';
import { z } from 'zod';
import { HermesHost, type HermesLog } from '#hermes';
import { Log, Settings } from '#platform';
import { ensureAgentPrograms } from '#toolchain';

const HermesSettings = z.object({ ROOST_HERMES_START: z.enum(['fork', 'cold']).default('fork') });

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
      mode: settings.read(HermesSettings).ROOST_HERMES_START,
      log: hermesLog,
    });
  },
};
