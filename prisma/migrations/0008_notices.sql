CREATE TABLE notices (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  user_id uuid NOT NULL,
  bot_id uuid,
  kind text NOT NULL,
  ref text,
  dedupe_key text NOT NULL,
  title text NOT NULL,
  body text NOT NULL,
  link text NOT NULL,
  -- When delivery is next tried. Null once there is nothing left to try.
  due_at timestamptz,
  attempts integer NOT NULL DEFAULT 0,
  done_routes text[] NOT NULL DEFAULT '{}',
  failure text,
  read_at timestamptz,
  resolved_at timestamptz,
  created_at timestamptz NOT NULL DEFAULT now(),
  FOREIGN KEY (workspace_id, user_id) REFERENCES memberships ON DELETE CASCADE,
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CREATE UNIQUE INDEX ON notices (workspace_id, dedupe_key, user_id) WHERE resolved_at IS NULL;
CREATE INDEX ON notices (workspace_id, user_id, id);
CREATE INDEX ON notices (bot_id);
CREATE INDEX ON notices (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX ON notices (resolved_at) WHERE resolved_at IS NOT NULL;
CALL isolate_tenants('notices');

CREATE TABLE notice_settings (
  workspace_id uuid NOT NULL,
  user_id uuid NOT NULL,
  by_mail boolean NOT NULL DEFAULT true,
  webhook_origin text,
  -- The whole address, which is often a secret itself, and the signing key.
  sealed_webhook text,
  PRIMARY KEY (workspace_id, user_id),
  FOREIGN KEY (workspace_id, user_id) REFERENCES memberships ON DELETE CASCADE
);
CALL isolate_tenants('notice_settings');
