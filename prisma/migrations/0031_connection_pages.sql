DROP INDEX connections_workspace_id_owner_id_idx;
CREATE INDEX ON connections (workspace_id, owner_id, id);
