import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { invalid, messageOf } from '#errors';
import { Guard } from '#net';
import type { Settings } from './settings.ts';

const Outbound = z.object({
  ROOST_CA_FILE: z.string().optional(),
  HTTP_PROXY: z.string().optional(),
  HTTPS_PROXY: z.string().optional(),
  NO_PROXY: z.string().optional(),
});

/**
 * The installation's guard. It allows no private address: code that serves connections widens it
 * with `with({ privateHosts })`, so that bots' shells and browsers never inherit that allowance.
 */
export function createGuard(settings: Settings): Guard {
  const { HTTP_PROXY, HTTPS_PROXY, NO_PROXY } = settings.read(Outbound);
  return new Guard({
    extraCa: readExtraCa(settings),
    proxy: { http: HTTP_PROXY, https: HTTPS_PROXY, noProxy: NO_PROXY },
  });
}

/** The operator's own certificate authorities, as PEM. */
export function readExtraCa(settings: Settings): string | undefined {
  const { ROOST_CA_FILE: path } = settings.read(Outbound);
  try {
    return path && readFileSync(path, 'utf8');
  } catch (error) {
    throw invalid(
      'invalid_setting',
      `ROOST_CA_FILE cannot be read (${messageOf(error)}).`,
      'Check the path.',
    );
  }
}
