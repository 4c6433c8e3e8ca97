import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'owner',
  async create({ world, owner }) {
    const [{ id }] = await world.sql(
      `INSERT INTO notices (id, workspace_id, user_id, kind, dedupe_key, title, body, link)
       VALUES (gen_random_uuid(), $1, $2, 'test', gen_random_uuid(), 'A notice', '', '/') RETURNING id`,
      [owner.workspaceId, owner.id],
    );
    return id;
  },
};
