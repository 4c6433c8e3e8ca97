import { randomUUID } from 'node:crypto';
import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'owner',
  async create(scene) {
    const id = randomUUID();
    await scene.world.sql(
      `INSERT INTO home_changes (id, workspace_id, bot_id, area, after, file_count, files, run_ids)
       VALUES ($1, $2, $3, 'files', '{}', 0, '[]', '{}')`,
      [id, scene.owner.workspaceId, await scene.need('botId')],
    );
    return id;
  },
};
