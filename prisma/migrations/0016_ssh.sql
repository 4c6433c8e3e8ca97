-- One row, so that every API presents the same key.
CREATE TABLE ssh_host_keys (
  id integer PRIMARY KEY CHECK (id = 1),
  sealed_key text NOT NULL
);

-- SSH is off for a bot unless it is listed here.
CREATE TABLE ssh_bots (
  bot_id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('ssh_bots');

CREATE TABLE ssh_keys (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  name text NOT NULL,
  fingerprint text NOT NULL,
  public_key text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  last_used_at timestamptz,
  UNIQUE (bot_id, fingerprint),
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('ssh_keys');
