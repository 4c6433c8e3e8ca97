CREATE TABLE operator_entries (
  id text PRIMARY KEY,
  entry jsonb NOT NULL
);

CREATE TABLE workspace_entries (
  workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  id text NOT NULL,
  entry jsonb NOT NULL,
  PRIMARY KEY (workspace_id, id)
);
CALL isolate_tenants('workspace_entries');

-- At most one row. Without it, customers may connect anything.
CREATE TABLE catalog_allow_list (
  id boolean PRIMARY KEY DEFAULT true CHECK (id),
  entry_ids text[] NOT NULL
);

-- The latest version of each server in the registry: as a catalog entry, or with the reason why it is none.
CREATE TABLE directory_entries (
  name text COLLATE "C" PRIMARY KEY,
  version text NOT NULL,
  entry jsonb,
  skipped text,
  title_words tsvector NOT NULL,
  all_words tsvector NOT NULL,
  seen_at timestamptz NOT NULL,
  CHECK ((entry IS NULL) <> (skipped IS NULL))
);
CREATE INDEX ON directory_entries USING gin (title_words) WITH (fastupdate = off);
CREATE INDEX ON directory_entries USING gin (all_words) WITH (fastupdate = off);

-- At most one row, made when the mirror starts.
CREATE TABLE directory_mirror (
  id boolean PRIMARY KEY DEFAULT true CHECK (id),
  source text NOT NULL,
  -- When the next pass is due. A worker moves it ahead with each page, which keeps the others out.
  due_at timestamptz NOT NULL DEFAULT now(),
  lock_id uuid,
  -- The pass that is under way. It is a full one unless pass_since is set.
  pass_started_at timestamptz,
  pass_since timestamptz,
  pass_pages integer NOT NULL DEFAULT 0,
  cursor text,
  -- When the last finished pass, and the last finished full pass, began.
  synced_at timestamptz,
  rebuilt_at timestamptz,
  entry_count integer NOT NULL DEFAULT 0,
  problem jsonb
);
