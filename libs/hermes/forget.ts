import { runSandboxed, SANDBOX_HOME } from '#sandbox';
import { HISTORY_PATH } from './home-contents.ts';
import type { BotHome } from './home.ts';

const TIMEOUT_MS = 60_000;

// Hermes's triggers update its search index. Any other child of a session is an imported conversation of its own.
const FORGET = `.timeout 20000
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
BEGIN IMMEDIATE;
CREATE TEMP TABLE gone AS WITH RECURSIVE family (id) AS (
  SELECT value FROM json_each(CAST(readfile('/run/sessions.json') AS TEXT))
  UNION SELECT s.id FROM sessions s JOIN family f ON s.parent_session_id = f.id WHERE s.source = 'subagent'
) SELECT id FROM family;
UPDATE sessions SET parent_session_id = NULL WHERE parent_session_id IN gone;
DELETE FROM messages WHERE session_id IN gone;
DELETE FROM sessions WHERE id IN gone;
COMMIT;
PRAGMA wal_checkpoint(PASSIVE);
`;

/** Removes sessions from Hermes's history, with their sub-agents'. The bot's other conversations may be awake. */
export async function forgetSessions(
  agentPrefix: string,
  home: BotHome,
  sessionIds: string[],
): Promise<void> {
  if (!(await home.root.stat(HISTORY_PATH))) return;
  const options = {
    agentPrefix,
    command: 'sqlite3',
    args: ['-init', '/dev/null', '-bail', `${SANDBOX_HOME}/${HISTORY_PATH}`, '.read /run/forget.sql'],
    mounts: await home.mounts(),
    files: { '/run/forget.sql': FORGET, '/run/sessions.json': JSON.stringify(sessionIds) },
    unlimitedDisk: true,
  };
  if (!(await runSandboxed(options, TIMEOUT_MS)))
    throw new Error("SQLite could not change Hermes's history.");

  // Hermes keeps a copy of each request that a model refused.
  if (!(await home.hermes.stat('sessions'))) return;
  for (const { name } of await home.hermes.list('sessions')) {
    if (sessionIds.some((id) => name.startsWith(`request_dump_${id}_`)))
      await home.hermes.remove(`sessions/${name}`);
  }
}
