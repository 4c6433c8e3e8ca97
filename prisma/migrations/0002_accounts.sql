CREATE INDEX ON users (id) WHERE is_operator;

CREATE TABLE passwords (
  user_id uuid PRIMARY KEY REFERENCES users ON DELETE CASCADE,
  -- A PHC string, which names its algorithm and costs.
  hash text NOT NULL,
  changed_at timestamptz NOT NULL
);

-- Browser sessions and API tokens. They are looked up before any workspace is known.
CREATE TABLE credentials (
  id uuid PRIMARY KEY,
  user_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
  kind text NOT NULL CHECK (kind IN ('session', 'token')),
  secret_hash text NOT NULL UNIQUE,
  name text NOT NULL,
  scopes text[] NOT NULL,
  only_workspace_id uuid,
  expires_at timestamptz,
  last_used_at timestamptz,
  created_at timestamptz NOT NULL DEFAULT now(),
  FOREIGN KEY (only_workspace_id, user_id) REFERENCES memberships ON DELETE CASCADE
);
CREATE INDEX ON credentials (user_id);

CREATE TABLE invitations (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  email text NOT NULL,
  role text NOT NULL CHECK (role IN ('admin', 'member')),
  secret_hash text NOT NULL UNIQUE,
  invited_by uuid NOT NULL,
  expires_at timestamptz NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  UNIQUE (workspace_id, email),
  -- An admin who was removed must not come back through a link that they made earlier.
  FOREIGN KEY (workspace_id, invited_by) REFERENCES memberships ON DELETE CASCADE
);
CALL isolate_tenants('invitations');
