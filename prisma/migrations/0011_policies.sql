-- Each tool's definition as its owner last accepted it.
CREATE TABLE tool_pins (
  workspace_id uuid NOT NULL,
  connection_id uuid NOT NULL,
  tool text NOT NULL,
  fingerprint text NOT NULL,
  definition text NOT NULL,
  PRIMARY KEY (connection_id, tool),
  FOREIGN KEY (workspace_id, connection_id) REFERENCES connections (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('tool_pins');

CREATE TABLE tool_policies (
  workspace_id uuid NOT NULL,
  connection_id uuid NOT NULL,
  tool text NOT NULL,
  -- Null leaves the default.
  policy text CHECK (policy IN ('allow', 'ask', 'block')),
  rules jsonb NOT NULL DEFAULT '[]',
  known_recipients boolean NOT NULL DEFAULT false,
  revision integer NOT NULL DEFAULT 1,
  PRIMARY KEY (connection_id, tool),
  FOREIGN KEY (workspace_id, connection_id) REFERENCES connections (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('tool_policies');

-- "Allow and remember". It ends with the grant.
CREATE TABLE remembered_choices (
  workspace_id uuid NOT NULL,
  connection_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  grant_id uuid NOT NULL,
  tool text NOT NULL,
  PRIMARY KEY (connection_id, bot_id, tool),
  FOREIGN KEY (workspace_id, connection_id) REFERENCES connections (workspace_id, id) ON DELETE CASCADE,
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON remembered_choices (bot_id);
CALL isolate_tenants('remembered_choices');

-- A write is here from before it is sent until its outcome is known, or its repetition is approved.
CREATE TABLE open_writes (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  connection_id uuid NOT NULL,
  conversation_id uuid,
  run_id uuid,
  tool text NOT NULL,
  digest text NOT NULL,
  -- The arguments, redacted.
  detail text NOT NULL,
  fence integer NOT NULL,
  unknown boolean NOT NULL DEFAULT false,
  -- The bot has learnt, or will, that the outcome is unknown.
  told boolean NOT NULL DEFAULT false,
  FOREIGN KEY (workspace_id, connection_id) REFERENCES connections (workspace_id, id) ON DELETE CASCADE,
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON open_writes (connection_id, digest);
CREATE INDEX ON open_writes (bot_id);
CREATE INDEX ON open_writes (id) WHERE NOT unknown;
CALL isolate_tenants('open_writes');
