import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'owner',
  async create(scene) {
    const [{ id }] = await scene.world.sql(
      `INSERT INTO chat_outbox (id, workspace_id, account_id, chat_id, thread, delivery_id, key, part, text, state, finished_at)
       VALUES (gen_random_uuid(), $1, $2, $3, '', gen_random_uuid(), 'fixture', 0, 'Hello', 'failed', now()) RETURNING id`,
      [scene.owner.workspaceId, await scene.need('channelId'), await scene.need('chatId')],
    );
    return id;
  },
};
