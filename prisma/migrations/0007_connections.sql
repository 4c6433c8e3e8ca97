CREATE TABLE connections (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  owner_id uuid NOT NULL,
  name text NOT NULL,
  -- 'mcp', or the name of a kind that a feature supplies.
  kind text NOT NULL,
  catalog_entry text,
  account text,
  enabled boolean NOT NULL DEFAULT true,
  trusted boolean NOT NULL DEFAULT false,
  revision integer NOT NULL DEFAULT 1,
  -- What may be shown of the server. All of it, the address included, is in sealed_server.
  summary jsonb NOT NULL,
  sealed_server text NOT NULL,
  options jsonb NOT NULL,
  status text NOT NULL DEFAULT 'connecting' CHECK (status IN ('connecting', 'connected', 'needs_sign_in', 'failed')),
  problem jsonb,
  tools_digest text,
  tool_count integer NOT NULL DEFAULT 0,
  -- The latest test. Only the job that holds this id may write its steps.
  check_id uuid NOT NULL,
  check_state text NOT NULL DEFAULT 'queued' CHECK (check_state IN ('queued', 'running', 'done')),
  check_steps jsonb NOT NULL DEFAULT '[]',
  -- When it was queued, last heard of, or finished.
  checked_at timestamptz NOT NULL DEFAULT now(),
  created_at timestamptz NOT NULL DEFAULT now(),
  UNIQUE (workspace_id, id),
  FOREIGN KEY (workspace_id, owner_id) REFERENCES memberships ON DELETE CASCADE
);
CREATE INDEX ON connections (workspace_id, owner_id);
CREATE INDEX ON connections (checked_at) WHERE check_state <> 'done';
CALL isolate_tenants('connections');

CREATE TABLE connection_tools (
  workspace_id uuid NOT NULL,
  connection_id uuid PRIMARY KEY,
  -- JSON as text, because jsonb would reorder each tool's parameters.
  offer text NOT NULL,
  FOREIGN KEY (workspace_id, connection_id) REFERENCES connections (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('connection_tools');

CREATE TABLE connection_grants (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  connection_id uuid NOT NULL,
  -- The connection's name as the agent sees it, in lower case.
  alias text NOT NULL,
  enabled boolean NOT NULL DEFAULT true,
  working_folder boolean NOT NULL DEFAULT false,
  UNIQUE (connection_id, bot_id),
  UNIQUE (bot_id, alias),
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE,
  FOREIGN KEY (workspace_id, connection_id) REFERENCES connections (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('connection_grants');

CREATE TABLE connection_tokens (
  workspace_id uuid NOT NULL,
  connection_id uuid PRIMARY KEY,
  sealed_grant text,
  refresh_at timestamptz,
  -- A lock with a deadline, so that a slow vendor holds no transaction open.
  lock_id uuid,
  locked_until timestamptz,
  FOREIGN KEY (workspace_id, connection_id) REFERENCES connections (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON connection_tokens (refresh_at) WHERE refresh_at IS NOT NULL;
CALL isolate_tenants('connection_tokens');

-- A connection's latest attempt to sign in.
CREATE TABLE connection_sign_ins (
  workspace_id uuid NOT NULL,
  connection_id uuid PRIMARY KEY,
  revision integer NOT NULL,
  state_hash text NOT NULL UNIQUE,
  browser_hash text NOT NULL,
  -- Null once the state has been used.
  sealed_pending text,
  problem jsonb,
  FOREIGN KEY (workspace_id, connection_id) REFERENCES connections (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('connection_sign_ins');

CREATE TABLE registered_clients (
  workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  key_hash text NOT NULL,
  sealed_client text NOT NULL,
  PRIMARY KEY (workspace_id, key_hash)
);
CALL isolate_tenants('registered_clients');

CREATE TABLE private_host_lists (
  workspace_id uuid PRIMARY KEY REFERENCES workspaces ON DELETE CASCADE,
  hosts text[] NOT NULL
);
CALL isolate_tenants('private_host_lists');
