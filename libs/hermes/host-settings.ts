import { z } from 'zod';
import type { HostOptions } from './host.ts';

const words = (separator: RegExp): z.ZodType<string[] | undefined> =>
  z
    .string()
    .optional()
    .transform((text) => (text?.trim() ? text.trim().split(separator) : undefined));

/** How the operator wants Hermes started, from the environment. */
export const HostSettings = z
  .object({
    ROOST_HERMES_START: z.enum(['fork', 'cold']).default('fork'),
    ROOST_HERMES_COMMAND: words(/\s+/),
    ROOST_HERMES_PATHS: words(/\s*,\s*/),
  })
  .transform((given): Pick<HostOptions, 'mode' | 'command' | 'commandPaths'> => ({
    mode: given.ROOST_HERMES_START,
    command: given.ROOST_HERMES_COMMAND,
    commandPaths: given.ROOST_HERMES_PATHS,
  }));
