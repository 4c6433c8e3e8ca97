CREATE TABLE activity (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  -- The two who may see it: the bot's owner, and whoever acted or owns the connection.
  bot_owner_id uuid,
  user_id uuid,
  bot_id uuid,
  conversation_id uuid,
  run_id uuid,
  kind text NOT NULL,
  name text NOT NULL,
  outcome text NOT NULL,
  actor text NOT NULL,
  detail text NOT NULL,
  count integer NOT NULL,
  created_at timestamptz NOT NULL,
  UNIQUE (workspace_id, id),
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON activity (workspace_id, bot_owner_id, id) WHERE bot_owner_id IS NOT NULL;
CREATE INDEX ON activity (workspace_id, user_id, id) WHERE user_id IS NOT NULL;
CREATE INDEX ON activity (bot_id, id);
CALL isolate_tenants('activity');

-- A plain index of words, because under row-level security Postgres will not use a full-text one.
CREATE TABLE activity_words (
  workspace_id uuid NOT NULL,
  word text COLLATE "C" NOT NULL,
  activity_id uuid NOT NULL,
  PRIMARY KEY (activity_id, word),
  FOREIGN KEY (workspace_id, activity_id) REFERENCES activity (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON activity_words (workspace_id, word);
CALL isolate_tenants('activity_words');
