import type { IncomingHttpHeaders } from 'node:http';
import { SANDBOX_HOME } from '#sandbox';

export const HERMES_FOLDER = '.hermes';
export const WORK_FOLDER = 'work';

/** Paths as the bot spells them. */
export const SANDBOX_HERMES_DIR = `${SANDBOX_HOME}/${HERMES_FOLDER}`;
export const SANDBOX_WORK_DIR = `${SANDBOX_HOME}/${WORK_FOLDER}`;
export const SANDBOX_GLUE_DIR = '/opt/roost/glue';

/** On the PATH, for programs that are mounted there. */
export const SANDBOX_PROGRAMS_DIR = '/opt/roost/bin';

export const HELPER_PORT = 8700;
/** Where a bot finds the helper: the model at /v1, connections at /mcp/NAME, and the HTTP proxy. */
export const HELPER_URL = `http://127.0.0.1:${HELPER_PORT}`;

export const PURPOSE_HEADER = 'x-roost-purpose';

/**
 * Whether a model request is a step of the conversation itself, and not a memory review, a sub-agent or a
 * summary. The bot can forge this: use it to decide a run's status, never to meter or to permit.
 */
export function isTurnRequest(headers: IncomingHttpHeaders): boolean {
  return headers[PURPOSE_HEADER] === 'turn';
}
