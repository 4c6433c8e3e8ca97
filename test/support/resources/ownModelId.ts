import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'admins',
  // The route would first try the model, which a workspace's own must not do at a private address.
  async create({ world, owner }) {
    const [{ id }] = await world.sql(
      `INSERT INTO own_models (id, workspace_id, label, provider, url, name, context_length, max_output_tokens, vision)
       VALUES (gen_random_uuid(), $1, 'Own', 'custom', $2, 'own', 128000, 4096, false) RETURNING id`,
      [owner.workspaceId, world.model.url],
    );
    return id;
  },
};
