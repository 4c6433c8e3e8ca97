-- The ledger: one row for each paid call. It refers to nothing but its workspace, so it outlives bots.
-- Money is in millionths of a US dollar, and days are in UTC.
CREATE TABLE usage_calls (
  id uuid PRIMARY KEY,
  workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  owner_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  bot_name text NOT NULL,
  conversation_id uuid,
  schedule_id uuid,
  run_id uuid,
  label text NOT NULL,
  included boolean NOT NULL,
  state text NOT NULL CHECK (state IN ('reserved', 'reported', 'estimated')),
  -- While it is reserved, these hold what is charged if its worker never reports back.
  input_tokens bigint NOT NULL,
  cached_tokens bigint NOT NULL,
  output_tokens bigint NOT NULL,
  micros bigint,
  held_tokens bigint NOT NULL,
  held_micros bigint NOT NULL,
  day date NOT NULL,
  created_at timestamptz NOT NULL
);
CREATE INDEX ON usage_calls (workspace_id, day, id);
CREATE INDEX ON usage_calls (created_at) WHERE state = 'reserved';
CALL isolate_tenants('usage_calls');

-- The ledger summed by subject and day. Caps and charts read only this.
CREATE TABLE usage_totals (
  workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  level text NOT NULL,
  subject_id uuid NOT NULL,
  day date NOT NULL,
  -- Of the day's latest call, so without meaning at the levels of a whole workspace.
  owner_id uuid NOT NULL,
  bot_id uuid NOT NULL,
  bot_name text NOT NULL,
  calls integer NOT NULL DEFAULT 0,
  unpriced_calls integer NOT NULL DEFAULT 0,
  tokens bigint NOT NULL DEFAULT 0,
  micros bigint NOT NULL DEFAULT 0,
  held_tokens bigint NOT NULL,
  held_micros bigint NOT NULL,
  PRIMARY KEY (subject_id, level, workspace_id, day)
) WITH (fillfactor = 70);
CREATE INDEX ON usage_totals (workspace_id, level, day);
CALL isolate_tenants('usage_totals');

-- A subject without a row has its level's default.
CREATE TABLE spending_caps (
  workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
  level text NOT NULL CHECK (level IN ('included', 'workspace', 'bot', 'conversation', 'schedule')),
  subject_id uuid NOT NULL,
  period text NOT NULL CHECK (period IN ('day', 'month')),
  micros bigint NOT NULL,
  tokens bigint NOT NULL,
  PRIMARY KEY (workspace_id, level, subject_id)
);
CALL isolate_tenants('spending_caps');

CREATE FUNCTION subjects_of(entry usage_calls) RETURNS TABLE (level text, subject_id uuid)
LANGUAGE sql IMMUTABLE AS $$
  SELECT * FROM (VALUES
    ('included', CASE WHEN entry.included THEN entry.workspace_id END),
    ('workspace', entry.workspace_id),
    ('bot', entry.bot_id),
    ('schedule', entry.schedule_id),
    ('conversation', entry.conversation_id)
  ) AS subject (level, id) WHERE id IS NOT NULL
$$;

-- A subject's cap, and what counts against it in the present period.
CREATE FUNCTION cap_state(workspace uuid, of_level text, subject uuid, defaults jsonb)
RETURNS TABLE (period text, micros bigint, tokens bigint, is_default boolean,
  spent_micros bigint, spent_tokens bigint, held_micros bigint, held_tokens bigint)
LANGUAGE sql STABLE AS $$
  SELECT cap.*, used.* FROM (
    SELECT coalesce(c.period, d.period) AS period, coalesce(c.micros, d.micros), coalesce(c.tokens, d.tokens), c.level IS NULL
    FROM jsonb_to_record(defaults -> of_level) AS d (period text, micros bigint, tokens bigint)
    LEFT JOIN spending_caps c ON c.workspace_id = workspace AND c.level = of_level AND c.subject_id = subject
  ) cap, LATERAL (
    SELECT coalesce(sum(t.micros), 0)::bigint, coalesce(sum(t.tokens), 0)::bigint,
      coalesce(sum(t.held_micros), 0)::bigint, coalesce(sum(t.held_tokens), 0)::bigint
    FROM usage_totals t
    WHERE t.workspace_id = workspace AND t.level = of_level AND t.subject_id = subject
      AND t.day >= date_trunc(cap.period, now())::date
  ) used
$$;

-- A workspace's reservations and settlements take turns.
CREATE FUNCTION enter_ledger(workspace uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM set_config('app.workspace_id', workspace::text, true),
    pg_advisory_xact_lock(hashtextextended('ledger ' || workspace, 0));
END $$;

-- A whole fenced transaction in one round trip, because the first token waits for it.
-- Returns null, or why the call may not be made.
CREATE FUNCTION reserve_spending(details jsonb, lease_fence integer, defaults jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  entry usage_calls := jsonb_populate_record(NULL::usage_calls, details);
  refusal jsonb;
BEGIN
  PERFORM enter_ledger(entry.workspace_id);
  SELECT b.owner_id, b.name, 'reserved', current_date, now()
  INTO entry.owner_id, entry.bot_name, entry.state, entry.day, entry.created_at
  FROM bot_leases l JOIN bots b ON b.id = l.bot_id
  WHERE l.bot_id = entry.bot_id AND l.fence = lease_fence AND l.expires_at > now() FOR KEY SHARE OF l;
  IF NOT FOUND THEN RETURN '{"level": "lease"}'; END IF;

  SELECT to_jsonb(c) || jsonb_build_object('level', s.level, 'subject_id', s.subject_id,
    'owner_id', entry.owner_id, 'bot_name', entry.bot_name) INTO refusal
  FROM subjects_of(entry) s, cap_state(entry.workspace_id, s.level, s.subject_id, defaults) c
  WHERE c.spent_micros + c.held_micros + entry.held_micros > c.micros
    OR c.spent_tokens + c.held_tokens + entry.held_tokens > c.tokens
  LIMIT 1;
  IF FOUND THEN RETURN refusal; END IF;

  INSERT INTO usage_calls SELECT entry.*;
  INSERT INTO usage_totals AS t (workspace_id, level, subject_id, day, owner_id, bot_id, bot_name, held_tokens, held_micros)
  SELECT entry.workspace_id, s.level, s.subject_id, entry.day, entry.owner_id, entry.bot_id, entry.bot_name,
    entry.held_tokens, entry.held_micros
  FROM subjects_of(entry) s
  ON CONFLICT (subject_id, level, workspace_id, day) DO UPDATE SET
    owner_id = excluded.owner_id, bot_id = excluded.bot_id, bot_name = excluded.bot_name,
    held_tokens = t.held_tokens + excluded.held_tokens, held_micros = t.held_micros + excluded.held_micros;
  RETURN NULL;
END $$;

-- Replaces a reservation with what was used, once. A null outcome means that nothing was.
-- It needs no fence: money that was spent stays spent, whoever holds the bot now.
CREATE FUNCTION settle_spending(workspace uuid, call_id uuid, outcome jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  entry usage_calls;
  used integer := (outcome IS NOT NULL)::integer;
BEGIN
  PERFORM enter_ledger(workspace);
  -- If Postgres crashes and forgets this, the reservation stands.
  PERFORM set_config('synchronous_commit', 'off', true);
  SELECT * INTO entry FROM usage_calls WHERE id = call_id AND state = 'reserved';
  IF NOT FOUND THEN RETURN; END IF;

  IF outcome IS NULL THEN
    DELETE FROM usage_calls WHERE id = call_id;
  ELSE
    entry := jsonb_populate_record(entry, outcome);
    UPDATE usage_calls SET state = entry.state, input_tokens = entry.input_tokens, cached_tokens = entry.cached_tokens,
      output_tokens = entry.output_tokens, micros = entry.micros WHERE id = call_id;
  END IF;
  UPDATE usage_totals t SET
    held_tokens = t.held_tokens - entry.held_tokens, held_micros = t.held_micros - entry.held_micros,
    calls = t.calls + used, unpriced_calls = t.unpriced_calls + used * (entry.micros IS NULL)::integer,
    tokens = t.tokens + used * (entry.input_tokens + entry.output_tokens),
    micros = t.micros + used * coalesce(entry.micros, 0)
  FROM subjects_of(entry) s
  WHERE t.workspace_id = workspace AND t.level = s.level AND t.subject_id = s.subject_id AND t.day = entry.day;
END $$;
