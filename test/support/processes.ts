import { readdirSync, readFileSync } from 'node:fs';

/** The processes that have this bot's home mounted as their own. */
export function processesOf(botId: string) {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .filter((pid) => {
      try {
        return readFileSync(`/proc/${pid}/mountinfo`, 'utf8').includes(`/homes/${botId} `);
      } catch {
        return false;
      }
    })
    .map(Number);
}
