import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { dataOf } from '#api-client';
import type { ProviderSettings, Purpose } from '#contracts/toolsets';
import { ensureAgentBrowser, ensureAgentPrograms, ensureCertutil, ensureChromium } from '#toolchain';
import type { Person } from './accounts.ts';
import type { ClusterOptions } from './cluster.ts';
import { allowHosts, openConnection } from './connections.ts';
import { say } from './scripted-model.ts';
import { HOME_TOKEN, PROVIDER_KEY, SITE, startToolStandIns } from './tool-stand-ins.ts';
import { DELEGATED_GOAL, EARLIER_MESSAGE } from './tool-uses.ts';
import { createBot, startWorld } from './world.ts';

/** A world whose operator has set up every provider against local stand-ins. */
export async function startFullWorld(options: ClusterOptions = {}) {
  // The world's own downloads would go to the stand-in proxy.
  await ensureAgentBrowser(await ensureAgentPrograms(console.error), console.error);
  await ensureCertutil(console.error);
  const standIns = await startToolStandIns();
  const folder = await mkdtemp(join(tmpdir(), 'roost-authority-'));
  await writeFile(join(folder, 'ca.pem'), standIns.authority);
  const env = {
    ...standIns.env,
    ROOST_CA_FILE: join(folder, 'ca.pem'),
    ROOST_CHROMIUM: process.env.ROOST_CHROMIUM ?? (await ensureChromium(console.error)),
    ...options.env,
  };
  const world = await startWorld({ ...options, env });
  const { api } = await world.operator();
  const setProvider = (purpose: Purpose, body: ProviderSettings) =>
    api.PUT('/api/admin/tools/providers/{purpose}', { params: { path: { purpose } }, body });
  await setProvider('search', { api: 'searxng', url: standIns.urlOf('searxng'), dollars: 0.01 });
  for (const purpose of ['speech', 'images', 'transcription'] as const)
    await setProvider(purpose, {
      api: 'openai',
      url: standIns.urlOf('openai'),
      key: PROVIDER_KEY,
      dollars: 0.04,
    });
  world.model.when(DELEGATED_GOAL, [say('There are nine herons.')]);

  const closeWorld = world.close.bind(world);
  return Object.assign(world, {
    standIns,
    setProvider,
    async close() {
      await closeWorld();
      await standIns.close();
      await rm(folder, { recursive: true });
    },
  });
}

export type FullWorld = Awaited<ReturnType<typeof startFullWorld>>;

/** Call it in a test or in `beforeEach`. A bot on which every one of TOOL_USES works without asking. Untrusted, Home Assistant's writes ask. */
export async function createFullBot(world: FullWorld, owner: Person, { trusted = true } = {}) {
  const bot = await createBot(owner);
  const body = { url: world.standIns.urlOf('home'), token: HOME_TOKEN };
  await allowHosts(world, owner, body.url);
  const { connectionId } = await dataOf(
    owner.api.POST('/api/workspaces/{workspaceId}/bots/{botId}/home-assistant', { params: bot.params, body }),
  );
  const homeAssistant = openConnection(owner, connectionId);
  await homeAssistant.checked();
  if (trusted) await homeAssistant.change({ trusted });
  // Home Assistant is a credential, so any other host now needs approval.
  await owner.api.PATCH('/api/workspaces/{workspaceId}/bots/{botId}/network', {
    params: bot.params,
    body: { add: [new URL(SITE).host] },
  });
  await bot.ask(EARLIER_MESSAGE);
  return { ...bot, homeAssistant };
}
