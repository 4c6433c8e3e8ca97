import { expect, onTestFinished } from 'vitest';
import type { ChatEmulator } from '#test/chat-emulators';
import { type ChatEvent, type ListenOptions, type ListenStatus, openChatPlatform } from '../index.ts';

/** A bot account on an emulator, with a store that keeps events by id as the hosted feature does. */
export async function openAccount<T extends ChatEmulator>(starting: Promise<T>) {
  const emulator = await starting;
  const platform = await openChatPlatform(emulator.name, emulator.credentials, {
    apiBase: emulator.apiBase,
    retryDelayMs: 10,
  });
  const stored = new Map<string, ChatEvent>();
  const state = {
    cursor: undefined as string | undefined,
    status: undefined as ListenStatus | undefined,
    arrivals: 0,
    failures: 0,
    storeDown: false,
  };
  let stop = async () => {};
  onTestFinished(() => stop().then(() => emulator.close()));

  function start(overrides: Partial<ListenOptions> = {}) {
    const controller = new AbortController();
    state.status = undefined;
    const listening = platform.listen({
      cursor: state.cursor,
      signal: controller.signal,
      chats: () => [emulator.privateChat(), emulator.group],
      onCursor: (cursor) => void (state.cursor = cursor),
      onStatus: (status) => void (state.status = status),
      onEvent(event) {
        if (state.storeDown) throw new Error(`The database is down (${++state.failures})`);
        state.arrivals++;
        if (!stored.has(event.id)) stored.set(event.id, event);
      },
      ...overrides,
    });
    stop = () => (controller.abort(), listening);
  }

  const events = (): any[] => [...stored.values()];
  const status = (expected: string) => expect.poll(() => state.status?.state).toBe(expected);
  return {
    emulator,
    platform,
    state,
    events,
    status,
    start,
    stop: () => stop(),
    listen: (overrides?: Partial<ListenOptions>) => (start(overrides), status('connected')),
    heard: (...texts: string[]) =>
      expect.poll(() => events().map((event) => event.text ?? event.value)).toEqual(texts),
    chunk: (markdown: string) => platform.render(markdown)[0]!,
  };
}
