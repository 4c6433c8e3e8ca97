CREATE TABLE bot_homes (
  workspace_id uuid NOT NULL,
  bot_id uuid PRIMARY KEY,
  sealed_key text NOT NULL,
  -- The latest snapshot, and how many were published up to it.
  snapshot jsonb,
  generation integer NOT NULL DEFAULT 0,
  saved_at timestamptz,
  -- The one copy on a worker's disk that may be ahead of the snapshot.
  copy_id uuid,
  -- Changes with the bot's memory and skills, which Hermes reads only when it starts.
  knowledge text NOT NULL DEFAULT '',
  bytes bigint NOT NULL DEFAULT 0,
  entries integer NOT NULL DEFAULT 0,
  unreadable integer NOT NULL DEFAULT 0,
  -- Why the last attempt at a snapshot failed.
  problem text,
  collect_after timestamptz,
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON bot_homes (collect_after) WHERE collect_after IS NOT NULL;
CALL isolate_tenants('bot_homes');

CREATE TABLE home_changes (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  area text NOT NULL CHECK (area IN ('memory', 'skills', 'files', 'everything')),
  summary text,
  before jsonb,
  after jsonb NOT NULL,
  file_count integer NOT NULL,
  files jsonb NOT NULL,
  run_ids uuid[] NOT NULL,
  undone boolean NOT NULL DEFAULT false,
  created_at timestamptz NOT NULL DEFAULT now(),
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON home_changes (bot_id, id);
CALL isolate_tenants('home_changes');

CREATE INDEX runs_by_end ON runs (bot_id, finished_at);

-- A deleted workspace's row stays, without members, until workers have erased its bots.
ALTER TABLE workspaces ADD COLUMN deleted_at timestamptz;
CREATE INDEX ON workspaces (deleted_at) WHERE deleted_at IS NOT NULL;
