-- The skills themselves are files in the home. This is what the bot must not be able to forge or undo.
CREATE TABLE skill_records (
  workspace_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  name text NOT NULL,
  origin text NOT NULL,
  -- Of SKILL.md as a person last left it.
  digest text,
  enabled boolean NOT NULL DEFAULT true,
  -- The row outlives a removal, which can be undone.
  removed boolean NOT NULL DEFAULT false,
  PRIMARY KEY (bot_id, name),
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('skill_records');

CREATE TABLE shared_skills (
  workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  name text NOT NULL,
  description text NOT NULL,
  shared_by uuid REFERENCES users ON DELETE SET NULL,
  bundle text NOT NULL,
  PRIMARY KEY (workspace_id, name)
);
CALL isolate_tenants('shared_skills');
