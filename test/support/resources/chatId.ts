import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'owner',
  async create(scene) {
    const [{ id }] = await scene.world.sql(
      `INSERT INTO chats (id, workspace_id, account_id, external_id, role, name, approved, since)
       VALUES (gen_random_uuid(), $1, $2, '-1', 'group', 'fixture', false, now()) RETURNING id`,
      [scene.owner.workspaceId, await scene.need('channelId')],
    );
    return id;
  },
};
