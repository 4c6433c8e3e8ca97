-- A trigger is a schedule that an event sets off.
CREATE TABLE schedules (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  name text NOT NULL,
  prompt text NOT NULL,
  rule jsonb NOT NULL,
  time_zone text NOT NULL,
  state text NOT NULL CHECK (state IN ('active', 'paused', 'done')),
  -- When it is next due, or its mailbox is next checked.
  next_at timestamptz CHECK (next_at IS NULL OR state = 'active'),
  remaining integer,
  quiet boolean NOT NULL DEFAULT true,
  made_by_bot boolean NOT NULL DEFAULT false,
  -- Neither is a foreign key: a delivery finds out that its place is gone, and goes elsewhere.
  chat_target text,
  conversation_id uuid,
  -- The names of the connections that its last good run used.
  needs text[] NOT NULL DEFAULT '{}',
  failures integer NOT NULL DEFAULT 0,
  problem jsonb,
  mail_cursor text,
  mail_failures integer NOT NULL DEFAULT 0,
  secret_hash text UNIQUE,
  created_at timestamptz NOT NULL DEFAULT now(),
  UNIQUE (workspace_id, id),
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON schedules (bot_id);
CREATE INDEX ON schedules (next_at) WHERE next_at IS NOT NULL;
CALL isolate_tenants('schedules');

-- A schedule's history, and its line of events that wait for their turn.
CREATE TABLE firings (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  schedule_id uuid NOT NULL,
  cause text NOT NULL CHECK (cause IN ('time', 'manual', 'mail', 'webhook')),
  state text NOT NULL DEFAULT 'pending'
    CHECK (state IN ('pending', 'running', 'delivered', 'silent', 'waiting', 'failed', 'stopped', 'skipped')),
  -- Tells an event that arrives again.
  event_key text,
  -- What the event brought, until its run has it.
  event_type text,
  event_body bytea,
  conversation_id uuid UNIQUE,
  run_id uuid,
  summary text NOT NULL DEFAULT '',
  reason jsonb,
  created_at timestamptz NOT NULL DEFAULT now(),
  FOREIGN KEY (workspace_id, schedule_id) REFERENCES schedules (workspace_id, id) ON DELETE CASCADE,
  FOREIGN KEY (workspace_id, conversation_id) REFERENCES conversations (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON firings (schedule_id, id);
CREATE INDEX ON firings (schedule_id, event_key) WHERE event_key IS NOT NULL;
CREATE INDEX pending_firings ON firings (schedule_id, id) WHERE state = 'pending';
CREATE UNIQUE INDEX one_firing_at_a_time ON firings (schedule_id) WHERE state = 'running';
CALL isolate_tenants('firings');
