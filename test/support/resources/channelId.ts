import { randomUUID } from 'node:crypto';
import { SecretBox, Settings } from '#platform';
import type { Resource } from '../resource.ts';

export const resource: Resource = {
  visibleTo: 'owner',
  async create(scene) {
    const [id, { workspaceId }] = [randomUUID(), scene.owner];
    // Without a token, and leased for good, so that nothing is sent anywhere.
    const sealed = new SecretBox(new Settings(scene.world.env)).seal('{}', {
      workspaceId,
      record: `chat-account:${id}`,
    });
    await scene.world.sql(
      `INSERT INTO chat_accounts (id, workspace_id, bot_id, platform, identity, name, link, sealed_credentials, leased_until)
       VALUES ($1, $2, $3, 'telegram', $4, 'fixture', 'https://example.com', $5, now() + interval '1 day')`,
      [id, workspaceId, await scene.need('botId'), id, sealed],
    );
    return id;
  },
};
