import type { Person } from './accounts.ts';
import type { TestBot } from './chat.ts';
import { allowHosts, connect, grant } from './connections.ts';
import type { TestServer } from './mcp-servers.ts';
import { hold } from './scripted-model.ts';
import type { World } from './world.ts';

/** A run that has reached the model and waits there. */
export async function startHeld(world: World, bot: TestBot, marker: string) {
  const paused = hold('Half', ' and the rest.');
  world.model.when(marker, [paused]);
  const chat = await bot.startChat();
  const run = await chat.send(marker);
  await paused.reached;
  return { chat, run, release: () => paused.release() };
}

export async function connected(
  world: World,
  server: TestServer,
  owner: Person,
  bot: TestBot,
  name = 'notes',
) {
  await allowHosts(world, owner, server.url);
  const connection = await connect(owner, { name, server: { url: server.url } });
  await grant(owner, connection, bot);
  return connection;
}
