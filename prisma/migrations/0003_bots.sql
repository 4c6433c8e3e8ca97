CREATE TABLE bots (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  owner_id uuid NOT NULL REFERENCES users,
  name text NOT NULL,
  persona text NOT NULL DEFAULT '',
  model_id uuid,
  time_zone text NOT NULL DEFAULT 'UTC',
  -- Raised by every change that the bot's worker must notice.
  revision integer NOT NULL DEFAULT 1,
  -- Set until a worker has erased the home; then the row goes.
  deleted_at timestamptz,
  created_at timestamptz NOT NULL DEFAULT now(),
  UNIQUE (workspace_id, id)
);
CREATE UNIQUE INDEX ON bots (workspace_id, owner_id, lower(name)) WHERE deleted_at IS NULL;
CREATE INDEX ON bots (deleted_at) WHERE deleted_at IS NOT NULL;
CALL isolate_tenants('bots');

-- Why a bot may do nothing, or null. A deleted bot is never barred, so that it can be erased.
CREATE FUNCTION bot_bar(bot uuid) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT CASE WHEN w.suspended_at IS NOT NULL THEN 'workspace_suspended'
      WHEN u.deactivated_at IS NOT NULL THEN 'owner_deactivated' END
    FROM bots b JOIN workspaces w ON w.id = b.workspace_id JOIN users u ON u.id = b.owner_id
    WHERE b.id = bot AND b.deleted_at IS NULL);
END $$;

CREATE TABLE bot_shares (
  workspace_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  user_id uuid NOT NULL,
  PRIMARY KEY (bot_id, user_id),
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE,
  FOREIGN KEY (workspace_id, user_id) REFERENCES memberships ON DELETE CASCADE
);
CREATE INDEX ON bot_shares (workspace_id, user_id);
CALL isolate_tenants('bot_shares');

CREATE TABLE workers (
  id uuid PRIMARY KEY,
  url text NOT NULL,
  alive_until timestamptz NOT NULL,
  draining boolean NOT NULL DEFAULT false,
  -- The operator's wish. The worker sees it at its next heartbeat, and clears it when it starts.
  drain_requested boolean NOT NULL DEFAULT false,
  host text NOT NULL DEFAULT '',
  free_megabytes integer NOT NULL,
  held_bots integer NOT NULL,
  -- Runs that it has claimed and has no room to wake yet.
  waiting_runs integer NOT NULL DEFAULT 0,
  is_full boolean NOT NULL DEFAULT false
);

-- An expired row stays: it says which worker has the bot's home.
CREATE TABLE bot_leases (
  workspace_id uuid NOT NULL,
  bot_id uuid PRIMARY KEY,
  worker_id uuid NOT NULL,
  fence integer NOT NULL,
  expires_at timestamptz NOT NULL,
  -- Makes the fence a key, so that a writer's FOR KEY SHARE holds up a takeover but not a renewal.
  UNIQUE (bot_id, fence),
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('bot_leases');
