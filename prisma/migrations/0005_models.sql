-- The operator's models, besides the one in the settings.
CREATE TABLE included_models (
  id uuid PRIMARY KEY,
  label text NOT NULL,
  provider text NOT NULL,
  url text NOT NULL,
  name text NOT NULL,
  sealed_key text,
  context_length integer NOT NULL,
  max_output_tokens integer NOT NULL,
  vision boolean NOT NULL,
  prices jsonb,
  is_default boolean NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX one_default_model ON included_models (is_default) WHERE is_default;

-- Models on a workspace's own key. bots.model_id has no foreign key to either table: a bot whose
-- model was removed must fail, not move to another one.
CREATE TABLE own_models (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  label text NOT NULL,
  provider text NOT NULL,
  url text NOT NULL,
  name text NOT NULL,
  sealed_key text,
  context_length integer NOT NULL,
  max_output_tokens integer NOT NULL,
  vision boolean NOT NULL,
  prices jsonb
);
CREATE INDEX ON own_models (workspace_id);
CALL isolate_tenants('own_models');
