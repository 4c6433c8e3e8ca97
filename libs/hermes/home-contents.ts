import { PINNED_PATHS } from './home.ts';
import { HERMES_FOLDER } from './layout.ts';

export const MEMORIES_PATH = `${HERMES_FOLDER}/memories`;
export const SKILLS_PATH = `${HERMES_FOLDER}/skills`;
export const HISTORY_PATH = `${HERMES_FOLDER}/state.db`;

/** `limit` is in characters. Past it, Hermes adds nothing until it has shortened the text. */
export const MEMORY_FILES = {
  notes: { path: `${MEMORIES_PATH}/MEMORY.md`, limit: 2200 },
  user: { path: `${MEMORIES_PATH}/USER.md`, limit: 1375 },
} as const;

const TRANSIENT = ['.cache', '.npm', `${HERMES_FOLDER}/logs`, `${HERMES_FOLDER}/processes.json`];

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** Whether a path in a home belongs in a snapshot. The rest is made again when needed. */
export function isWorthKeeping(path: string): boolean {
  return !PINNED_PATHS.includes(path) && !TRANSIENT.some((folder) => isWithin(path, folder));
}

/** Which part of the bot a path is, to its owner. Hermes's history, locks and counters are none. */
export function areaOf(path: string): 'memory' | 'skills' | 'files' | undefined {
  if (isWithin(path, MEMORIES_PATH)) return /\.(lock|tmp)$/.test(path) ? undefined : 'memory';
  if (isWithin(path, SKILLS_PATH)) {
    const isBookkeeping = path.startsWith(`${SKILLS_PATH}/.`) || path.includes('/__pycache__');
    return isBookkeeping ? undefined : 'skills';
  }
  return isWithin(path, HERMES_FOLDER) || isWithin(path, '.roost') ? undefined : 'files';
}
