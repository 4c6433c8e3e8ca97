CREATE TABLE conversations (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  starter_id uuid NOT NULL REFERENCES users,
  source text NOT NULL,
  title text NOT NULL DEFAULT '',
  last_seq integer NOT NULL DEFAULT 0,
  -- The id of the latest run, or its own: a UUIDv7 that orders and pages the list.
  activity_id uuid NOT NULL,
  updated_at timestamptz NOT NULL DEFAULT now(),
  UNIQUE (workspace_id, id),
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON conversations (bot_id, activity_id);
CALL isolate_tenants('conversations');

CREATE TABLE runs (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  conversation_id uuid NOT NULL,
  seq integer NOT NULL,
  origin text NOT NULL,
  origin_ref text,
  author_id uuid REFERENCES users,
  author_name text NOT NULL,
  text text NOT NULL,
  attachments jsonb NOT NULL DEFAULT '[]',
  idempotency_key text,
  status text NOT NULL DEFAULT 'queued'
    CHECK (status IN ('queued', 'running', 'succeeded', 'failed', 'cancelled', 'interrupted', 'waiting')),
  reason jsonb,
  demo boolean NOT NULL DEFAULT false,
  stop_requested boolean NOT NULL DEFAULT false,
  created_at timestamptz NOT NULL DEFAULT now(),
  started_at timestamptz,
  finished_at timestamptz,
  UNIQUE (workspace_id, id),
  UNIQUE (conversation_id, seq),
  FOREIGN KEY (workspace_id, conversation_id) REFERENCES conversations (workspace_id, id) ON DELETE CASCADE
);
CREATE UNIQUE INDEX ON runs (conversation_id, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE UNIQUE INDEX one_run_at_a_time ON runs (conversation_id) WHERE status = 'running';
CREATE INDEX open_runs ON runs (bot_id) WHERE finished_at IS NULL;
CALL isolate_tenants('runs');

CREATE TABLE run_parts (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  run_id uuid NOT NULL,
  position integer NOT NULL,
  body jsonb NOT NULL,
  FOREIGN KEY (workspace_id, run_id) REFERENCES runs (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON run_parts (run_id, position);
CALL isolate_tenants('run_parts');

CREATE TABLE attachments (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  conversation_id uuid NOT NULL,
  name text NOT NULL,
  mime_type text NOT NULL,
  size integer NOT NULL,
  content bytea NOT NULL,
  FOREIGN KEY (workspace_id, conversation_id) REFERENCES conversations (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON attachments (conversation_id);
CALL isolate_tenants('attachments');

-- A plain index of words, because under row-level security Postgres will not use a full-text one.
CREATE TABLE conversation_words (
  workspace_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  word text COLLATE "C" NOT NULL,
  conversation_id uuid NOT NULL,
  in_title boolean NOT NULL,
  PRIMARY KEY (conversation_id, word, in_title),
  FOREIGN KEY (workspace_id, conversation_id) REFERENCES conversations (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON conversation_words (bot_id, word);
CALL isolate_tenants('conversation_words');
