import assert from 'node:assert/strict';
import { EventEmitter, on } from 'node:events';
import { dataOf, readEvents } from '#api-client';
import type { NewConnection } from '#contracts/connections';
import type { ConversationEvent, Run } from '#contracts/conversations';
import type { Installation } from './installation.ts';
import { until } from './measure.ts';
import type { Send } from './turn.ts';

const BOT = '/api/workspaces/{workspaceId}/bots/{botId}';
const CHAT = '/api/workspaces/{workspaceId}/conversations/{conversationId}';

/** A bot with one conversation, whose events are followed as an open browser tab follows them. */
export interface Bot extends Disposable {
  id: string;
  conversationId: string;
  send: Send;
  isAwake(): Promise<boolean>;
  /** Resolves once it has no process and its worker has let go of it. */
  sleep(): Promise<void>;
}

export async function createBot(
  { api, workspaceId }: Installation,
  connectionIds: string[] = [],
): Promise<Bot> {
  const body = { name: crypto.randomUUID() };
  const { id } = await dataOf(
    api.POST('/api/workspaces/{workspaceId}/bots', { params: { path: { workspaceId } }, body }),
  );
  const params = { path: { workspaceId, botId: id } };
  for (const connectionId of connectionIds) {
    await api.PUT(`${BOT}/connections/{connectionId}`, {
      params: { path: { ...params.path, connectionId } },
      body: {},
    });
  }
  const { id: conversationId } = await dataOf(api.POST(`${BOT}/conversations`, { params, body: {} }));
  const chat = { path: { workspaceId, conversationId } };

  const closed = new AbortController();
  const heard = new EventEmitter();
  const events = readEvents<ConversationEvent>(
    (signal) => api.GET(`${CHAT}/events`, { params: chat, parseAs: 'stream', signal }),
    closed.signal,
  );
  await events.next();
  void (async () => {
    for await (const event of events) heard.emit(event.type, event);
  })();

  const isAwake = async (): Promise<boolean> => (await dataOf(api.GET(BOT, { params }))).awake;
  return {
    id,
    conversationId,
    isAwake,
    async send(text, onText) {
      heard.removeAllListeners('text').on('text', (event: { text: string }) => onText(event.text));
      const endings = on(heard, 'run.finished') as AsyncIterable<[{ run: Run }]>;
      await api.POST(`${CHAT}/runs`, { params: chat, body: { text } });
      for await (const [{ run }] of endings) {
        // An earlier run's end may be announced again.
        if (run.text === text) return assert.equal(run.status, 'succeeded', run.reason?.message);
      }
    },
    async sleep() {
      await api.POST(`${BOT}/sleep`, { params });
      await until('a bot to sleep', async () => !(await isAwake()));
    },
    [Symbol.dispose]: () => closed.abort(),
  };
}

/** Not trusted, so each call passes the default policy. Gives its id once its tools are listed. */
export async function connect(
  { api, workspaceId }: Installation,
  name: string,
  server: NewConnection['server'],
): Promise<string> {
  const path = { workspaceId };
  if (server.url) {
    const route = '/api/admin/workspaces/{workspaceId}/private-hosts';
    const { hosts } = await dataOf(api.GET(route, { params: { path } }));
    const body = { hosts: [...new Set([...hosts, new URL(server.url).host])] };
    await api.PUT(route, { params: { path }, body });
  }
  const route = '/api/workspaces/{workspaceId}/connections';
  const { id } = await dataOf(api.POST(route, { params: { path }, body: { name, server } }));
  await until(`${name} to connect`, async () => {
    const shown = await dataOf(
      api.GET(`${route}/{connectionId}`, { params: { path: { ...path, connectionId: id } } }),
    );
    assert.equal(shown.problem, null, shown.problem?.message);
    return shown.status === 'connected' && shown.check.state === 'done';
  });
  return id;
}
