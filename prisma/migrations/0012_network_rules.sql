CREATE TABLE network_rules (
  workspace_id uuid NOT NULL,
  bot_id uuid PRIMARY KEY,
  mode text NOT NULL DEFAULT 'guarded' CHECK (mode IN ('guarded', 'listed', 'open', 'none')),
  hosts text[] NOT NULL DEFAULT '{}',
  -- It has had a connection with a credential. What it read then may still be in its home, so this stays set.
  had_credential boolean NOT NULL DEFAULT false,
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('network_rules');
