CREATE TABLE chat_accounts (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  platform text NOT NULL CHECK (platform IN ('telegram', 'slack', 'discord')),
  -- The platform's id for the bot. Two tokens for it would still be two listeners.
  identity text NOT NULL,
  name text NOT NULL,
  link text NOT NULL,
  sealed_credentials text NOT NULL,
  cursor text,
  status text NOT NULL DEFAULT 'connecting' CHECK (status IN ('connecting', 'connected', 'retrying', 'blocked')),
  problem jsonb,
  worker_id uuid,
  fence integer NOT NULL DEFAULT 0,
  leased_until timestamptz NOT NULL DEFAULT 'epoch',
  created_at timestamptz NOT NULL DEFAULT now(),
  UNIQUE (workspace_id, id),
  UNIQUE (bot_id, platform),
  UNIQUE (platform, identity),
  -- Makes the fence a key, so that a writer's FOR KEY SHARE holds up a takeover but not a renewal.
  UNIQUE (id, fence),
  FOREIGN KEY (workspace_id, bot_id) REFERENCES bots (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('chat_accounts');

CREATE TABLE chat_pairing_codes (
  account_id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  code_hash text NOT NULL,
  role text NOT NULL CHECK (role IN ('owner', 'guest')),
  -- One entry for each wrong guess: a hash of who made it.
  guessers text[] NOT NULL DEFAULT '{}',
  expires_at timestamptz NOT NULL,
  FOREIGN KEY (workspace_id, account_id) REFERENCES chat_accounts (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('chat_pairing_codes');

-- A paired person's private chat, or a group in which a paired person has mentioned the bot.
CREATE TABLE chats (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  account_id uuid NOT NULL,
  external_id text NOT NULL,
  role text NOT NULL CHECK (role IN ('owner', 'guest', 'group')),
  sender_id text CHECK ((sender_id IS NULL) = (role = 'group')),
  name text NOT NULL,
  approved boolean NOT NULL,
  -- By the platform's clock: what was written earlier was written by a stranger.
  since timestamptz NOT NULL,
  UNIQUE (workspace_id, id),
  UNIQUE (account_id, external_id),
  UNIQUE (account_id, sender_id),
  FOREIGN KEY (workspace_id, account_id) REFERENCES chat_accounts (workspace_id, id) ON DELETE CASCADE
);
CALL isolate_tenants('chats');

CREATE TABLE chat_threads (
  conversation_id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  chat_id uuid NOT NULL,
  -- Empty for the chat itself.
  thread text NOT NULL,
  -- False after /new. The row stays, for replies that come late.
  current boolean NOT NULL DEFAULT true,
  FOREIGN KEY (workspace_id, chat_id) REFERENCES chats (workspace_id, id) ON DELETE CASCADE,
  FOREIGN KEY (workspace_id, conversation_id) REFERENCES conversations (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON chat_threads (chat_id);
CREATE UNIQUE INDEX ON chat_threads (chat_id, thread) WHERE current;
CALL isolate_tenants('chat_threads');

-- What paired people sent. Once handled, only the id is kept, to recognise a repeat.
CREATE TABLE chat_events (
  workspace_id uuid NOT NULL,
  account_id uuid NOT NULL,
  event_id text NOT NULL,
  position bigserial NOT NULL,
  sealed_event text,
  received_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (account_id, event_id),
  FOREIGN KEY (workspace_id, account_id) REFERENCES chat_accounts (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX unhandled_chat_events ON chat_events (account_id, position) WHERE sealed_event IS NOT NULL;
CREATE INDEX ON chat_events (received_at);
CALL isolate_tenants('chat_events');

-- One row for each text or file. The rows of one delivery share its id and its key.
CREATE TABLE chat_outbox (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  account_id uuid NOT NULL,
  chat_id uuid NOT NULL,
  thread text NOT NULL,
  position bigserial NOT NULL,
  delivery_id uuid NOT NULL,
  key text NOT NULL,
  part integer NOT NULL,
  conversation_id uuid,
  text text,
  buttons jsonb,
  file_name text,
  content bytea,
  attachment_id uuid,
  -- The run whose streamed draft this text replaces.
  run_id uuid,
  -- What its buttons are about, such as an approval.
  subject text,
  -- The row whose buttons this one replaces with its text.
  settles_id uuid,
  state text NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'sending', 'sent', 'failed', 'unknown')),
  -- What the platform has confirmed so far: a long text is several messages.
  message_ids text[] NOT NULL DEFAULT '{}',
  problem jsonb,
  -- The owner has seen that it was not confirmed, and lets it be.
  dismissed boolean NOT NULL DEFAULT false,
  attempts integer NOT NULL DEFAULT 0,
  not_before timestamptz,
  created_at timestamptz NOT NULL DEFAULT now(),
  finished_at timestamptz,
  UNIQUE (chat_id, key, part),
  FOREIGN KEY (workspace_id, chat_id) REFERENCES chats (workspace_id, id) ON DELETE CASCADE,
  FOREIGN KEY (workspace_id, conversation_id) REFERENCES conversations (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX open_chat_outbox ON chat_outbox (chat_id, position) WHERE finished_at IS NULL;
CREATE INDEX ON chat_outbox (account_id, id);
CREATE INDEX ON chat_outbox (delivery_id);
CREATE INDEX ON chat_outbox (conversation_id) WHERE conversation_id IS NOT NULL;
CREATE INDEX ON chat_outbox (subject) WHERE subject IS NOT NULL;
CREATE INDEX ON chat_outbox (finished_at) WHERE finished_at IS NOT NULL;
CALL isolate_tenants('chat_outbox');

-- The message that shows a reply while it is being written.
CREATE TABLE chat_drafts (
  run_id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL,
  chat_id uuid NOT NULL,
  -- Null if the platform has not confirmed it.
  message_id text,
  -- Something has been sent below it, so the finished reply must be a new message.
  overtaken boolean NOT NULL DEFAULT false,
  FOREIGN KEY (workspace_id, chat_id) REFERENCES chats (workspace_id, id) ON DELETE CASCADE,
  FOREIGN KEY (workspace_id, run_id) REFERENCES runs (workspace_id, id) ON DELETE CASCADE
);
CREATE INDEX ON chat_drafts (chat_id);
CALL isolate_tenants('chat_drafts');
