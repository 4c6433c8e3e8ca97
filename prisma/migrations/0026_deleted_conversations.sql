-- Kept as long as the bot, because restoring its home can bring a conversation back into Hermes's own history.
CREATE TABLE deleted_conversations (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON deleted_conversations (bot_id);
CALL isolate_tenants('deleted_conversations');
