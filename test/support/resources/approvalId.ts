import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'owner',
  async create(scene) {
    const subject = { kind: 'question', question: 'Which day?', choices: [] };
    const [{ id }] = await scene.world.sql(
      `INSERT INTO approvals (id, workspace_id, bot_id, decider_id, kind, title, subject, digest, basis, expires_at)
       VALUES (gen_random_uuid(), $1, $2, $3, 'question', 'A question', $4, '', '', now() + interval '1 day') RETURNING id`,
      [scene.owner.workspaceId, await scene.need('botId'), scene.owner.id, subject],
    );
    return id;
  },
};
