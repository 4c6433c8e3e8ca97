-- The operator's own OAuth clients.
CREATE TABLE operator_clients (
  -- 'google', or the id of a catalog entry.
  vendor text PRIMARY KEY,
  client_id text NOT NULL,
  sealed_secret text
);

-- The account that Google named for a connection. connections.account is a label that its owner can change.
CREATE TABLE google_accounts (
  workspace_id uuid NOT NULL,
  connection_id uuid PRIMARY KEY,
  address text NOT NULL,
  FOREIGN KEY (workspace_id, connection_id) REFERENCES connections (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON google_accounts (address);
CALL isolate_tenants('google_accounts');
