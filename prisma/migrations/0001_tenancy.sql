-- Every table with a workspace_id column calls this. Rows are visible to a transaction that has named
-- their workspace, or to one that has declared itself a background job of the whole installation.
CREATE PROCEDURE isolate_tenants(tenant_table regclass, tenant_column name DEFAULT 'workspace_id')
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', tenant_table);
  EXECUTE format(
    $policy$CREATE POLICY tenant ON %s USING (
      %I = (SELECT nullif(current_setting('app.workspace_id', true), '')::uuid)
      OR (SELECT current_setting('app.system_actor', true) <> '')
    )$policy$,
    tenant_table, tenant_column);
END $$;

CREATE TABLE users (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  email text NOT NULL UNIQUE,
  name text NOT NULL,
  is_operator boolean NOT NULL DEFAULT false,
  deactivated_at timestamptz,
  -- Never lowered: each workspace comes with an allowance, which deleting it and making another would renew.
  workspaces_made integer NOT NULL DEFAULT 0,
  created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE workspaces (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  name text NOT NULL,
  suspended_at timestamptz,
  created_at timestamptz NOT NULL DEFAULT now()
);
CALL isolate_tenants('workspaces', 'id');

CREATE TABLE memberships (
  workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  user_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
  role text NOT NULL CHECK (role IN ('admin', 'member')),
  created_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (workspace_id, user_id)
);
CREATE INDEX ON memberships (user_id);
CALL isolate_tenants('memberships');
