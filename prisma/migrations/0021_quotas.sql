-- The operator's exceptions. A workspace without a row has the installation's default.
CREATE TABLE workspace_quotas (
  workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  name text NOT NULL,
  value integer NOT NULL,
  PRIMARY KEY (workspace_id, name)
);
CALL isolate_tenants('workspace_quotas');

CREATE INDEX ON runs (workspace_id, status) WHERE finished_at IS NULL;
CREATE INDEX ON attachments (workspace_id) INCLUDE (size);

CREATE FUNCTION quota_of(workspace uuid, quota text, otherwise integer) RETURNS integer LANGUAGE sql STABLE AS $$
  SELECT coalesce((SELECT value FROM workspace_quotas WHERE workspace_id = workspace AND name = quota), otherwise)
$$;

-- How many runs a bot may start. Each other bot that has waited longer is left a slot.
-- The lock lasts until the caller has marked those runs, so workers cannot hand out one slot twice.
CREATE FUNCTION free_run_slots(workspace uuid, bot uuid, oldest_run uuid, otherwise integer) RETURNS integer
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(hashtextextended('run slots ' || workspace, 0));
  RETURN (
    WITH open AS (SELECT id, bot_id, conversation_id, status FROM runs WHERE workspace_id = workspace AND finished_at IS NULL),
      busy AS (SELECT conversation_id FROM open WHERE status = 'running')
    SELECT greatest(0, quota_of(workspace, 'concurrentRuns', otherwise) - (SELECT count(*) FROM busy) - count(DISTINCT bot_id))
    FROM open WHERE bot_id <> bot AND id < oldest_run AND conversation_id NOT IN (SELECT * FROM busy));
END $$;
