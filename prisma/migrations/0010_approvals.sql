CREATE TABLE approvals (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  conversation_id uuid,
  -- The run that asked, and the one that began its chain of continuations.
  run_id uuid,
  first_run_id uuid,
  -- The transcript's row of the call, which is given its outcome afterwards.
  row_id uuid,
  -- The MCP client on whose behalf it was asked, which may not answer it.
  client_id text,
  decider_id uuid NOT NULL,
  kind text NOT NULL,
  title text NOT NULL,
  -- What is asked. It never changes.
  subject jsonb NOT NULL,
  digest text NOT NULL,
  connection_id uuid,
  -- The state of things that it depends on. It is void once that differs.
  basis text NOT NULL,
  status text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'allowed', 'denied', 'expired', 'void')),
  remember boolean NOT NULL DEFAULT false,
  note text,
  answer jsonb,
  decided_by text,
  decided_from text,
  resolved_at timestamptz,
  -- The lease under which an executor took it. Only the one who sets this acts on the decision.
  taken_fence integer,
  outcome text,
  closed_at timestamptz,
  expires_at timestamptz NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE,
  FOREIGN KEY (workspace_id, conversation_id) REFERENCES conversations (workspace_id, id) ON DELETE CASCADE,
  FOREIGN KEY (workspace_id, decider_id) REFERENCES memberships ON DELETE CASCADE
);
CREATE INDEX ON approvals (workspace_id, decider_id, id);
CREATE INDEX ON approvals (workspace_id, decider_id) WHERE status = 'pending';
CREATE INDEX ON approvals (bot_id, digest);
CREATE INDEX ON approvals (conversation_id);
CREATE INDEX ON approvals (expires_at) WHERE status = 'pending';
CREATE INDEX ON approvals (resolved_at) WHERE status <> 'pending' AND closed_at IS NULL;
CALL isolate_tenants('approvals');

CREATE TABLE bot_pauses (
  workspace_id uuid NOT NULL,
  bot_id uuid PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('bot_pauses');
