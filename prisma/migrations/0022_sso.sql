-- Both tables are read before anyone is signed in, so they belong to the installation.
CREATE TABLE sso_providers (
  id uuid PRIMARY KEY,
  domain text NOT NULL UNIQUE,
  issuer text NOT NULL,
  client_id text NOT NULL,
  sealed_client_secret text NOT NULL,
  trust_addresses boolean NOT NULL,
  joins_workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE
);

-- An address can pass to someone else; an issuer's subject cannot.
CREATE TABLE sso_identities (
  issuer text NOT NULL,
  subject text NOT NULL,
  user_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
  PRIMARY KEY (issuer, subject)
);
CREATE INDEX ON sso_identities (user_id);
