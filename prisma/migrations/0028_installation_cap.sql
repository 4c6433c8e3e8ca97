-- The operator's cap on what all workspaces together take of the included models. Without a row, the default holds.
CREATE TABLE installation_cap (
  id integer PRIMARY KEY CHECK (id = 1),
  period text NOT NULL CHECK (period IN ('day', 'month')),
  micros bigint NOT NULL,
  tokens bigint NOT NULL
);

-- What counts against it. It outlives workspaces. They are spread over shards, so that few wait for the same row.
CREATE TABLE installation_totals (
  day date NOT NULL,
  shard integer NOT NULL,
  micros bigint NOT NULL,
  tokens bigint NOT NULL,
  held_micros bigint NOT NULL,
  held_tokens bigint NOT NULL,
  PRIMARY KEY (day, shard)
) WITH (fillfactor = 50);

CREATE FUNCTION add_to_installation_totals() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO installation_totals AS t VALUES (NEW.day, get_byte(uuid_send(NEW.workspace_id), 15) % 16,
    NEW.micros - coalesce(OLD.micros, 0), NEW.tokens - coalesce(OLD.tokens, 0),
    NEW.held_micros - coalesce(OLD.held_micros, 0), NEW.held_tokens - coalesce(OLD.held_tokens, 0))
  ON CONFLICT (day, shard) DO UPDATE SET micros = t.micros + excluded.micros, tokens = t.tokens + excluded.tokens,
    held_micros = t.held_micros + excluded.held_micros, held_tokens = t.held_tokens + excluded.held_tokens;
  RETURN NULL;
END $$;

CREATE TRIGGER installation_totals AFTER INSERT OR UPDATE ON usage_totals
  FOR EACH ROW WHEN (NEW.level = 'included') EXECUTE FUNCTION add_to_installation_totals();

-- The same columns as cap_state.
CREATE FUNCTION installation_cap_state(defaults jsonb)
RETURNS TABLE (period text, micros bigint, tokens bigint, is_default boolean,
  spent_micros bigint, spent_tokens bigint, held_micros bigint, held_tokens bigint)
LANGUAGE sql STABLE AS $$
  SELECT cap.*, used.* FROM (
    SELECT coalesce(c.period, d.period) AS period, coalesce(c.micros, d.micros), coalesce(c.tokens, d.tokens), c.id IS NULL
    FROM jsonb_to_record(defaults) AS d (period text, micros bigint, tokens bigint) LEFT JOIN installation_cap c ON true
  ) cap, LATERAL (
    SELECT coalesce(sum(t.micros), 0)::bigint, coalesce(sum(t.tokens), 0)::bigint,
      coalesce(sum(t.held_micros), 0)::bigint, coalesce(sum(t.held_tokens), 0)::bigint
    FROM installation_totals t WHERE t.day >= date_trunc(cap.period, now())::date
  ) used
$$;

-- Call it in the statement that reserves, and before reserve_spending. Returns null, or why the call may not be made.
-- A call that takes under a hundredth of what is left runs beside others like it, since a hundred of them
-- still fit. Any other call waits until it is alone.
CREATE FUNCTION installation_refusal(details jsonb, defaults jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  entry usage_calls := jsonb_populate_record(NULL::usage_calls, details);
  turn bigint := hashtextextended('installation cap', 0);
  cap record;
BEGIN
  IF NOT entry.included THEN RETURN NULL; END IF;
  SELECT * INTO cap FROM installation_cap_state(defaults);
  IF (cap.micros - cap.spent_micros - cap.held_micros) / 100 >= entry.held_micros
    AND (cap.tokens - cap.spent_tokens - cap.held_tokens) / 100 >= entry.held_tokens
  THEN PERFORM pg_advisory_xact_lock_shared(turn);
  ELSE PERFORM pg_advisory_xact_lock(turn);
  END IF;
  RETURN (
    SELECT to_jsonb(c) || '{"level": "installation"}' FROM installation_cap_state(defaults) c
    WHERE c.spent_micros + c.held_micros + entry.held_micros > c.micros
      OR c.spent_tokens + c.held_tokens + entry.held_tokens > c.tokens);
END $$;
