-- One grant of one bot to one MCP client.
CREATE TABLE mcp_clients (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  user_id uuid NOT NULL,
  kind text NOT NULL CHECK (kind IN ('oauth', 'token', 'terminal')),
  name text NOT NULL,
  access jsonb NOT NULL,
  oauth_client_id text,
  -- The login that `roost mcp serve` ran under. The client ends with it.
  credential_id uuid REFERENCES credentials ON DELETE CASCADE,
  start_cursor bigint NOT NULL,
  expires_at timestamptz,
  last_used_at timestamptz,
  created_at timestamptz NOT NULL DEFAULT now(),
  UNIQUE (workspace_id, id),
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE,
  FOREIGN KEY (workspace_id, user_id) REFERENCES memberships ON DELETE CASCADE
);
CREATE INDEX ON mcp_clients (bot_id);
CREATE INDEX ON mcp_clients (credential_id);
CALL isolate_tenants('mcp_clients');

CREATE TABLE mcp_secrets (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  client_id uuid NOT NULL,
  kind text NOT NULL CHECK (kind IN ('code', 'access', 'refresh')),
  hash text NOT NULL UNIQUE,
  redirect_uri text,
  code_challenge text,
  -- Each run of `roost mcp serve` has a token, and a "now", of its own.
  start_cursor bigint,
  used_at timestamptz,
  expires_at timestamptz,
  FOREIGN KEY (workspace_id, client_id) REFERENCES mcp_clients (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON mcp_secrets (client_id);
CALL isolate_tenants('mcp_secrets');

CREATE TABLE mcp_tasks (
  conversation_id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  client_id uuid NOT NULL,
  key text,
  UNIQUE (client_id, key),
  FOREIGN KEY (workspace_id, client_id) REFERENCES mcp_clients (workspace_id, id) ON DELETE CASCADE,
  FOREIGN KEY (workspace_id, conversation_id) REFERENCES conversations (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('mcp_tasks');

-- A bot gets a feed with its first client. `head` starts at 1, because to a client 0 means "no cursor yet".
CREATE TABLE mcp_feeds (
  bot_id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  head bigint NOT NULL DEFAULT 1,
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('mcp_feeds');

CREATE UNIQUE INDEX ON approvals (workspace_id, id);

-- An event only points at its subject, and is deleted with it.
CREATE TABLE mcp_events (
  workspace_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  position bigint NOT NULL,
  kind text NOT NULL CHECK (kind IN ('user', 'assistant', 'approval_requested', 'approval_resolved')),
  conversation_id uuid,
  run_id uuid,
  approval_id uuid,
  PRIMARY KEY (bot_id, position),
  FOREIGN KEY (workspace_id, run_id) REFERENCES runs (workspace_id, id) ON DELETE CASCADE,
  FOREIGN KEY (workspace_id, approval_id) REFERENCES approvals (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON mcp_events (run_id);
CREATE INDEX ON mcp_events (approval_id);
CALL isolate_tenants('mcp_events');

CREATE FUNCTION run_has_reply(run uuid) RETURNS boolean LANGUAGE sql STABLE RETURN EXISTS (
  SELECT FROM run_parts WHERE run_id = run AND (body->>'type' = 'file' OR (body->>'type' = 'text' AND body->>'text' ~ '\S'))
);

-- It runs at commit, and the feed's row stays locked until that is done. So positions become visible
-- in order, and a reader who has seen one has seen all before it. A sequence would not give that.
CREATE FUNCTION add_mcp_event() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  of_run uuid := CASE TG_TABLE_NAME WHEN 'runs' THEN NEW.id END;
  of_approval uuid := CASE TG_TABLE_NAME WHEN 'approvals' THEN NEW.id END;
  next_position bigint;
BEGIN
  IF NOT EXISTS (SELECT FROM mcp_feeds WHERE bot_id = NEW.bot_id)
    OR (TG_ARGV[0] = 'assistant' AND NOT run_has_reply(of_run))
    OR NOT (EXISTS (SELECT FROM runs WHERE id = of_run) OR EXISTS (SELECT FROM approvals WHERE id = of_approval))
  THEN RETURN NULL; END IF;
  UPDATE mcp_feeds SET head = head + 1 WHERE bot_id = NEW.bot_id RETURNING head INTO next_position;
  IF NOT FOUND THEN RETURN NULL; END IF;
  INSERT INTO mcp_events
    VALUES (NEW.workspace_id, NEW.bot_id, next_position, TG_ARGV[0], NEW.conversation_id, of_run, of_approval);
  PERFORM pg_notify('mcp_events', NEW.bot_id::text);
  RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER mcp_user_message AFTER INSERT ON runs INITIALLY DEFERRED
  FOR EACH ROW EXECUTE FUNCTION add_mcp_event('user');
CREATE CONSTRAINT TRIGGER mcp_assistant_message AFTER UPDATE OF finished_at ON runs INITIALLY DEFERRED
  FOR EACH ROW WHEN (OLD.finished_at IS NULL AND NEW.finished_at IS NOT NULL) EXECUTE FUNCTION add_mcp_event('assistant');
CREATE CONSTRAINT TRIGGER mcp_approval_requested AFTER INSERT ON approvals INITIALLY DEFERRED
  FOR EACH ROW EXECUTE FUNCTION add_mcp_event('approval_requested');
CREATE CONSTRAINT TRIGGER mcp_approval_resolved AFTER UPDATE OF status ON approvals INITIALLY DEFERRED
  FOR EACH ROW WHEN (OLD.status = 'pending' AND NEW.status <> 'pending') EXECUTE FUNCTION add_mcp_event('approval_resolved');
