import { expect } from 'vitest';
import { dataOf, readEvents } from '#api-client';
import type { NewBot } from '#contracts/bots';
import {
  type ConversationEvent,
  isFinal,
  type NewMessage,
  type Run,
  type ToolPart,
} from '#contracts/conversations';
import { applyEvent, replyOf } from '#contracts/transcript';
import type { Person } from './accounts.ts';
import { eventually } from './eventually.ts';

let botCount = 0;

export async function createBot(owner: Person, settings: Partial<NewBot> = {}) {
  const { workspaceId } = owner;
  const body = { name: `Bot ${++botCount}`, ...settings };
  const bot = await dataOf(
    owner.api.POST('/api/workspaces/{workspaceId}/bots', { params: { path: { workspaceId } }, body }),
  );
  /** For any route under the bot. */
  const params = { path: { workspaceId, botId: bot.id } };
  return {
    ...bot,
    params,
    startChat: (as = owner) => startChat(as, bot.id),
    /** One run, in a new conversation. */
    ask: async (text: string) => (await startChat(owner, bot.id)).ask(text),
    sleep: () => owner.api.POST('/api/workspaces/{workspaceId}/bots/{botId}/sleep', { params }),
    show: () => dataOf(owner.api.GET('/api/workspaces/{workspaceId}/bots/{botId}', { params })),
  };
}

export type TestBot = Awaited<ReturnType<typeof createBot>>;

export async function startChat(person: Person, botId: string) {
  const params = { path: { workspaceId: person.workspaceId, botId } };
  const { id } = await dataOf(
    person.api.POST('/api/workspaces/{workspaceId}/bots/{botId}/conversations', { params, body: {} }),
  );
  return openChat(person, id);
}

export function openChat(person: Person, conversationId: string) {
  const { api, workspaceId } = person;
  const params = { path: { workspaceId, conversationId } };
  const runParams = (run: { id: string }) => ({ params: { path: { workspaceId, runId: run.id } } });
  const chat = {
    id: conversationId,
    params,
    send: (text: string, more: Partial<NewMessage> = {}) =>
      dataOf(
        api.POST('/api/workspaces/{workspaceId}/conversations/{conversationId}/runs', {
          params,
          body: { text, ...more },
        }),
      ),
    stop: (run: { id: string }) =>
      api.POST('/api/workspaces/{workspaceId}/runs/{runId}/stop', runParams(run)),
    /** The run as stored. */
    read: async (run: { id: string }) =>
      described(await dataOf(api.GET('/api/workspaces/{workspaceId}/runs/{runId}', runParams(run)))),
    async finished(run: { id: string }) {
      await eventually(async () => expect(isFinal((await chat.read(run)).status)).toBe(true), 100);
      return chat.read(run);
    },
    ask: async (text: string, more?: Partial<NewMessage>) => chat.finished(await chat.send(text, more)),
    /** The stored runs, oldest first. */
    async runs() {
      const page = await dataOf(
        api.GET('/api/workspaces/{workspaceId}/conversations/{conversationId}/runs', { params }),
      );
      return page.items.reverse().map(described);
    },
    /** Follows the stream as a browser tab would, until `close()`. */
    watch() {
      const closed = new AbortController();
      const tab = {
        events: [] as ConversationEvent[],
        runs: [] as readonly Run[],
        error: undefined as unknown,
        close: () => closed.abort(),
      };
      const events = readEvents<ConversationEvent>(
        (signal) =>
          api.GET('/api/workspaces/{workspaceId}/conversations/{conversationId}/events', {
            params,
            parseAs: 'stream',
            signal,
          }),
        closed.signal,
      );
      (async () => {
        for await (const event of events) {
          tab.events.push(event);
          tab.runs = applyEvent(tab.runs, event);
        }
      })().catch((error) => (tab.error = error));
      return tab;
    },
  };
  return chat;
}

export type TestChat = ReturnType<typeof openChat>;

function described(run: Run) {
  return {
    ...run,
    reply: replyOf(run),
    tools: run.parts.filter((part): part is ToolPart => part.type === 'tool'),
  };
}
