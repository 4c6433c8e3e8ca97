import { z } from 'zod';
import { type ConfinedFolder, runSandboxed } from '#sandbox';

/** The layout of `state.db` in the pinned Hermes. It upgrades older ones, and cannot read newer ones. */
const SCHEMA_VERSION = 22;
export const MAX_IMPORTED_SESSIONS = 2000;
const MAX_TRANSCRIPT_BYTES = 64 * 2 ** 20;
const MAX_TEXT_LENGTH = 100_000;
const TIMEOUT_MS = 10 * 60_000;

export interface PastTurn {
  at: Date;
  text: string;
  reply: string;
}

export interface PastSession {
  id: string;
  title: string;
  turns: PastTurn[];
}

export type AdoptedHistory =
  | { problem: 'newer' | 'unreadable' }
  | { problem?: undefined; sessions: PastSession[]; total: number };

// Without these, a session would dial the model that it had on its old machine.
const FORGET_MODELS = `UPDATE sessions SET model = NULL, model_config = NULL, system_prompt = NULL,
  billing_provider = NULL, billing_base_url = NULL, billing_mode = NULL`;

const CHOSEN = `SELECT id, title, started_at FROM sessions s WHERE source NOT IN ('subagent', 'tool', 'cron')
  AND EXISTS (SELECT 1 FROM messages WHERE session_id = s.id AND role = 'user')`;

// Content with images is JSON after a marker that starts with a NUL. Turns that were taken back are inactive.
const MESSAGES = `SELECT json_array(substr(s.id, 1, 200), substr(coalesce(s.title, ''), 1, 200), m.role, m.timestamp,
    substr(CASE WHEN hex(substr(CAST(m.content AS BLOB), 1, 1)) = '00'
      THEN coalesce((SELECT group_concat(atom, char(10)) FROM json_tree(CAST(substr(CAST(m.content AS BLOB), 7) AS TEXT))
        WHERE key = 'text'), '')
      ELSE coalesce(m.content, '') END, 1, ${MAX_TEXT_LENGTH}))
  FROM (${CHOSEN} ORDER BY started_at DESC LIMIT ${MAX_IMPORTED_SESSIONS}) s JOIN messages m ON m.session_id = s.id
  WHERE m.role IN ('user', 'assistant') AND (m.active OR m.compacted) ORDER BY s.started_at DESC, s.id, m.id`;

const SQL = 'sql() { sqlite3 -init /dev/null -bail /history/state.db "$@"; }';

const ADOPT = `${SQL}
ulimit -f $(($(stat -c %s state.db) / 256 + 262144))
[ "$(sql 'SELECT max(version) FROM schema_version')" -le ${SCHEMA_VERSION} ] 2>/dev/null || { [ $? = 1 ] && : >newer; exit 1; }
HERMES_HOME=/history python -I -c 'import hermes_state; hermes_state.SessionDB().close()'
sql "SELECT count(*) FROM ($CHOSEN)" >total
sql "$MESSAGES" >/tmp/messages || [ $? = 153 ]
head -c ${MAX_TRANSCRIPT_BYTES} /tmp/messages >messages
sql "$FORGET_MODELS, source = CASE WHEN id IN (SELECT id FROM ($CHOSEN)) THEN 'acp' ELSE source END" 'PRAGMA wal_checkpoint(TRUNCATE)'`;

const Message = z.tuple([z.string(), z.string(), z.enum(['user', 'assistant']), z.number(), z.string()]);

/** Makes the `state.db` in a scratch folder one that a hosted bot can continue, and reads its conversations. */
export async function adoptHistory(agentPrefix: string, folder: ConfinedFolder): Promise<AdoptedHistory> {
  if (!(await runOn(agentPrefix, folder, ADOPT)))
    return { problem: (await folder.stat('newer')) ? 'newer' : 'unreadable' };
  const sessions = new Map<string, PastSession>();
  // The last line is empty, or was cut by the limit.
  for (const line of (await folder.read('messages', MAX_TRANSCRIPT_BYTES))
    .toString()
    .split('\n')
    .slice(0, -1)) {
    const { data } = Message.safeParse(JSON.parse(line));
    if (!data) continue;
    const [id, title, role, seconds, text] = data;
    const session = sessions.get(id) ?? { id, title, turns: [] };
    const turn = session.turns.at(-1);
    if (role === 'user')
      session.turns.push({
        at: new Date(Math.min(Math.max(seconds * 1000, 0), Date.now())),
        text,
        reply: '',
      });
    else if (turn && text.trim()) turn.reply += (turn.reply && '\n\n') + text;
    if (session.turns.length > 0) sessions.set(id, session);
  }
  return { sessions: [...sessions.values()], total: Number(await folder.read('total', 100)) };
}

/** Makes the `state.db` in a scratch folder one that stock Hermes can continue. False if it is damaged. */
export function releaseHistory(agentPrefix: string, folder: ConfinedFolder): Promise<boolean> {
  return runOn(agentPrefix, folder, `${SQL}\nsql "$FORGET_MODELS" 'PRAGMA wal_checkpoint(TRUNCATE)'`);
}

function runOn(agentPrefix: string, folder: ConfinedFolder, script: string): Promise<boolean> {
  const mounts = [{ source: folder.path, target: '/history', writable: true }];
  const env = { FORGET_MODELS, CHOSEN, MESSAGES };
  return runSandboxed(
    { agentPrefix, command: '/bin/bash', args: ['--norc', '-ec', script], env, mounts, cwd: '/history' },
    TIMEOUT_MS,
  );
}
