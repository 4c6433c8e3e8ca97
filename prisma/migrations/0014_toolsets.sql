-- The operator's outside services for search, speech, images and transcription.
CREATE TABLE tool_providers (
  purpose text PRIMARY KEY,
  api text NOT NULL,
  url text NOT NULL,
  model text,
  voice text,
  sealed_key text,
  dollars double precision NOT NULL
);

-- A toolset is on unless it is listed here.
CREATE TABLE switched_off_toolsets (
  workspace_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  toolset text NOT NULL,
  PRIMARY KEY (bot_id, toolset),
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('switched_off_toolsets');

CREATE TABLE bot_variables (
  workspace_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  name text NOT NULL,
  sealed_value text NOT NULL,
  updated_at timestamptz NOT NULL,
  PRIMARY KEY (bot_id, name),
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('bot_variables');
