-- With these, the lists across one owner's bots read an index, however many bots there are.
ALTER TABLE schedules
  -- The bot's owner, who never changes.
  ADD COLUMN owner_id uuid,
  -- Its latest firing that was delivered or failed, which may be gone.
  ADD COLUMN result_id uuid;
UPDATE schedules s SET
  owner_id = (SELECT owner_id FROM bots WHERE id = s.bot_id),
  result_id = (
    SELECT id FROM firings WHERE schedule_id = s.id AND state IN ('delivered', 'failed') ORDER BY id DESC LIMIT 1);
ALTER TABLE schedules ALTER COLUMN owner_id SET NOT NULL;
CREATE INDEX ON schedules (workspace_id, owner_id, id);
CREATE INDEX ON schedules (workspace_id, owner_id, next_at) WHERE next_at IS NOT NULL;
CREATE INDEX ON schedules (workspace_id, owner_id, result_id) WHERE result_id IS NOT NULL;
