CREATE TABLE bot_homes (
  workspace_id uuid NOT NULL,
  bot_id uuid PRIMARY KEY,
  -- Changes with the bot's memory and skills, which Hermes reads only when it starts.
  knowledge text NOT NULL DEFAULT '',
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('bot_homes');
