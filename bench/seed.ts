// Fills tables by SQL, because the API would take longer than the whole benchmark. Rows are copies of real ones.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import type { Bot } from './bots.ts';
import type { Installation } from './installation.ts';

const BOTS_PER_WORKSPACE = 10;

/** Copies a table's row once for each row of `source`, with the columns in `changes` replaced. */
function copy(table: string, original: string, changes: string, source: string): string {
  return `INSERT INTO ${table} SELECT copied.* FROM (SELECT t FROM ${table} t WHERE ${original} LIMIT 1) original,
    ${source}, jsonb_populate_record(original.t, jsonb_build_object(${changes})) copied;`;
}

/** Each copy of the bot has a copy of its connection and its schedule. A tenth as many again go into the benchmark's workspace. */
export function seedBots(
  { sql, userId, workspaceId }: Installation,
  bot: Bot,
  count: number,
): Promise<unknown> {
  const own = count / 10;
  const place = "'workspace_id', s.workspace_id";
  return sql(`
    CREATE TEMP TABLE spaces AS SELECT n, gen_random_uuid() AS id FROM generate_series(1, ${count / BOTS_PER_WORKSPACE}) n;
    CREATE TEMP TABLE seeds AS
      SELECT uuidv7() AS id, id AS workspace_id FROM spaces, generate_series(1, ${BOTS_PER_WORKSPACE})
      UNION ALL SELECT uuidv7(), '${workspaceId}' FROM generate_series(1, ${own});
    INSERT INTO workspaces (id, name) SELECT id, 'Workspace ' || n FROM spaces;
    INSERT INTO users (id, email, name) SELECT id, 'owner' || n || '@example.com', 'owner' FROM spaces;
    INSERT INTO memberships (workspace_id, user_id, role) SELECT id, id, 'admin' FROM spaces;
    CREATE TEMP VIEW owned AS SELECT *, coalesce(nullif(workspace_id, '${workspaceId}'), '${userId}') AS owner_id FROM seeds;
    ${copy('bots', `id = '${bot.id}'`, `${place}, 'id', s.id, 'owner_id', s.owner_id, 'name', s.id`, 'owned s')}
    ${copy('connections', 'true', `${place}, 'id', s.id, 'owner_id', s.owner_id, 'name', s.id`, 'owned s')}
    ${copy('connection_grants', 'true', `${place}, 'id', s.id, 'bot_id', s.id, 'connection_id', s.id`, 'owned s')}
    ${copy('schedules', 'true', `${place}, 'id', s.id, 'bot_id', s.id, 'owner_id', s.owner_id, 'next_at', now() + (1 + random()) * interval '12 hours'`, 'owned s')}
    DROP TABLE spaces, seeds CASCADE;`);
}

/** Finished turns after the conversation's last one, dated before the quota of messages a minute looks. */
export function seedTurns({ sql }: Installation, { conversationId }: Bot, count: number): Promise<unknown> {
  const here = `conversation_id = '${conversationId}'`;
  return sql(`
    CREATE TEMP TABLE seeds AS SELECT uuidv7(interval '-1 hour') AS id, last_seq + n AS seq
      FROM conversations, generate_series(1, ${count}) n WHERE id = '${conversationId}';
    ${copy('runs', here, "'id', s.id, 'seq', s.seq", 'seeds s')}
    ${copy('run_parts', `run_id IN (SELECT id FROM runs WHERE ${here})`, "'id', s.id, 'run_id', s.id", 'seeds s')}
    UPDATE conversations SET last_seq = last_seq + ${count} WHERE id = '${conversationId}';
    DROP TABLE seeds;`);
}

/** Repeats the one turn that a sleeping bot's Hermes has stored, and marks the copies as known to it. */
export async function seedHermesHistory({ folder }: Installation, bot: Bot, count: number): Promise<void> {
  const home = join(folder, 'homes', bot.id);
  using history = new DatabaseSync(join(home, '.hermes/state.db'));
  history.exec(`
    WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ${count})
    INSERT INTO messages (session_id, role, content, timestamp, finish_reason)
      SELECT session_id, role, content, (SELECT max(timestamp) FROM messages), finish_reason
      FROM copies, messages ORDER BY n, id;
    UPDATE sessions SET message_count = message_count + ${2 * count};`);
  const markFile = join(home, `.roost/conversations/${bot.conversationId}.json`);
  const mark = JSON.parse(await readFile(markFile, 'utf8')) as { seq: number };
  await writeFile(markFile, JSON.stringify({ ...mark, seq: mark.seq + count }));
}

/** Settled approvals, notices, changes in the home and runs of the bot's schedule, and one run of every schedule. */
export function seedRecords(
  { sql, workspaceId, userId }: Installation,
  bot: Bot,
  count: number,
): Promise<unknown> {
  const rows = `FROM generate_series(1, ${count}) n`;
  const place = `uuidv7(), '${workspaceId}', '${bot.id}'`;
  return sql(`
    INSERT INTO approvals (id, workspace_id, bot_id, decider_id, kind, title, subject, digest, basis, status,
        resolved_at, closed_at, expires_at)
      SELECT ${place}, '${userId}', 'command', 'Run a command', '{"kind": "command", "command": "ls", "reason": ""}', n, '', 'denied', now(), now(), now() ${rows};
    INSERT INTO notices (id, workspace_id, bot_id, user_id, kind, dedupe_key, title, body, link, resolved_at)
      SELECT ${place}, '${userId}', 'approval', n, 'A notice', '', '/', now() ${rows};
    INSERT INTO home_changes (id, workspace_id, bot_id, area, after, file_count, files, run_ids)
      SELECT ${place}, 'files', (SELECT after FROM home_changes LIMIT 1), 0, '[]', '{}' ${rows};
    INSERT INTO firings (id, workspace_id, schedule_id, cause, state)
      SELECT uuidv7(), '${workspaceId}'::uuid, (SELECT id FROM schedules WHERE bot_id = '${bot.id}'), 'time', 'delivered' ${rows}
      UNION ALL SELECT uuidv7(), workspace_id, id, 'time', 'delivered' FROM schedules;
    UPDATE schedules s SET result_id = (SELECT id FROM firings WHERE schedule_id = s.id ORDER BY id DESC LIMIT 1);`);
}

/** Every row has the word "common", and a hundred of them "rare", however many there are. */
const wordsOf = (count: number): string =>
  `unnest(ARRAY['common', md5(n::text), CASE WHEN n % ${count / 100} = 0 THEN 'rare' ELSE 'other' END]) word`;

export function seedConversations(
  { sql, workspaceId }: Installation,
  bot: Bot,
  count: number,
): Promise<unknown> {
  return sql(`
    CREATE TEMP TABLE seeds AS SELECT uuidv7() AS id, n FROM generate_series(1, ${count}) n;
    ${copy('conversations', `bot_id = '${bot.id}'`, "'id', s.id, 'activity_id', s.id, 'last_seq', 0", 'seeds s')}
    INSERT INTO conversation_words (workspace_id, bot_id, word, conversation_id, in_title)
      SELECT '${workspaceId}', '${bot.id}', word, id, false FROM seeds, ${wordsOf(count)};
    DROP TABLE seeds;`);
}

export function seedActivity({ sql, workspaceId }: Installation, bot: Bot, count: number): Promise<unknown> {
  return sql(`
    CREATE TEMP TABLE seeds AS SELECT uuidv7() AS id, n FROM generate_series(1, ${count}) n;
    ${copy('activity', `bot_id = '${bot.id}'`, "'id', s.id", 'seeds s')}
    INSERT INTO activity_words (workspace_id, word, activity_id)
      SELECT '${workspaceId}', word, id FROM seeds, ${wordsOf(count)};
    DROP TABLE seeds;`);
}
