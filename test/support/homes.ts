import { randomUUID } from 'node:crypto';
import { dataOf, fileBody } from '#api-client';
import type { Area, MemoryChange } from '#contracts/homes';
import type { Person } from './accounts.ts';
import { call, say } from './scripted-model.ts';
import type { TestBot, TestChat, World } from './world.ts';

const BOT = '/api/workspaces/{workspaceId}/bots/{botId}';

/** A bot's files, memory and timeline through the API, and ways to make the bot itself change them. */
export function homeOf(world: World, { api }: Person, bot: Pick<TestBot, 'params' | 'ask'>) {
  const { params } = bot;
  const at = (path: string) => ({ params: { ...params, query: { path } } });
  const of = (change: { id: string }) => ({ params: { path: { ...params.path, changeId: change.id } } });
  const home = {
    list: async (path: string) => (await dataOf(api.GET(`${BOT}/files`, at(path)))).items,
    preview: (path: string) => dataOf(api.GET(`${BOT}/files/preview`, at(path))),
    download: async (path: string) =>
      (await api.GET(`${BOT}/files/content`, { ...at(path), parseAs: 'stream' })).response,
    read: async (path: string) => (await home.download(path)).text(),
    upload: (path: string, content: string | Uint8Array<ArrayBuffer>) =>
      api.PUT(`${BOT}/files/content`, { ...at(path), ...fileBody(new Blob([content])) }),
    remove: (path: string) => api.DELETE(`${BOT}/files`, at(path)),
    memory: async () => (await dataOf(api.GET(`${BOT}/memory`, { params }))).items[0],
    remember: (text: string, more: Partial<MemoryChange> = {}) =>
      dataOf(api.PUT(`${BOT}/memory`, { params, body: { name: 'notes', text, ...more } })),
    storage: () => dataOf(api.GET(`${BOT}/storage`, { params })),
    changes: async (area?: Area) =>
      (await dataOf(api.GET(`${BOT}/changes`, { params: { ...params, query: { area } } }))).items,
    diff: async (change: { id: string }) =>
      (await dataOf(api.GET(`${BOT}/changes/{changeId}/diff`, of(change)))).items,
    undo: (change: { id: string }, force?: boolean) =>
      api.POST(`${BOT}/changes/{changeId}/undo`, { ...of(change), body: { force } }),
    restoreBefore: (change: { id: string }) => api.POST(`${BOT}/changes/{changeId}/restore`, of(change)),
    /** One run in which the bot calls a tool, and replies with the result. */
    use(tool: string, input: object, chat: Pick<TestChat, 'ask'> = bot) {
      const marker = `Task ${randomUUID()}`;
      world.model.when(marker, [call(tool, input), say(({ results }) => results.join('\n'))]);
      return chat.ask(marker);
    },
    /** Through a file, so that Hermes has no dangerous command to ask about. */
    async shell(script: string) {
      await home.upload('work/task.sh', script);
      return (await home.use('terminal', { command: 'bash task.sh' })).reply;
    },
    /** What the model is sent at the next message. */
    async nextRequest(chat: Pick<TestChat, 'ask'> = bot) {
      const marker = `Look ${randomUUID()}`;
      world.model.when(marker, [say('Seen.')]);
      const run = await chat.ask(marker);
      if (run.status !== 'succeeded') throw new Error(run.reason?.message);
      return world.model.requestsFor(marker)[0];
    },
  };
  return home;
}
