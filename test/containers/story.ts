import { expect } from 'vitest';
import { dataOf } from '#api-client';
import { setUpOperator } from '#test/accounts';
import { createBot } from '#test/chat';
import { connect } from '#test/connections';
import type { EverythingServer } from '#test/mcp-servers';
import { call, say, type ScriptedModel } from '#test/scripted-model';

/** A new installation, however it was installed. */
export interface Installation {
  url: string;
  setupUrl: string;
  /** Where it reaches a server that listens on this machine's loopback. */
  reach(url: string): string;
  restart(): Promise<unknown>;
}

/** Set-up, a model, a bot, a tool call through Hermes to a server behind TLS, a restart, and nothing forgotten. */
export async function runMainStory(roost: Installation, model: ScriptedModel, server: EverythingServer) {
  const page = await (await fetch(roost.url)).text();
  const script = await fetch(new URL(/src="([^"]+\.js)"/.exec(page)![1], roost.url));
  expect(script.headers.get('content-type')).toContain('javascript');

  const operator = await setUpOperator({ url: roost.url, api: { ready: { setupUrl: roost.setupUrl } } });
  const { api, workspaceId } = operator;
  model.when('report_ready', [call('report_ready', { ready: true })]);
  const body = { provider: 'custom', url: roost.reach(model.url), name: model.name, key: model.apiKey };
  await api.POST('/api/admin/models', { body });

  const bot = await createBot(operator);
  const url = roost.reach(server.url);
  await api.PUT('/api/admin/workspaces/{workspaceId}/private-hosts', {
    params: { path: { workspaceId } },
    body: { hosts: [new URL(url).host] },
  });
  const connection = await connect(operator, {
    name: 'everything',
    server: { url, token: server.token, ca: server.ca },
    botIds: [bot.id],
  });
  expect(connection, JSON.stringify(connection.problem)).toMatchObject({ status: 'connected' });

  const sum = say(({ results }) => /is \d+/.exec(results[0])?.[0] ?? results.join());
  model.when('add 19 and 23', [
    call('mcp__everything__get_sum', { a: 19, b: 23 }),
    call('memory', { action: 'add', target: 'memory', content: 'The owner counts herons.' }),
    sum,
  ]);
  const chat = await bot.startChat();
  expect(await chat.ask('Please add 19 and 23')).toMatchObject({ reply: 'is 42' });
  const skills = await dataOf(
    api.GET('/api/workspaces/{workspaceId}/skill-library', { params: { path: { workspaceId } } }),
  );
  expect(skills.items.length).toBeGreaterThan(0);

  const story = {
    operator,
    bot,
    /** One more turn in the conversation, which needs its history, the bot's memory and the connection's secret. */
    async goOn() {
      const words = `Add one more, ${crypto.randomUUID()}`;
      model.when(words, [call('mcp__everything__get_sum', { a: 42, b: 1 }), sum]);
      expect(await chat.ask(words)).toMatchObject({ reply: 'is 43' });
      const { body: sent, system, user } = model.requestsFor(words)[0];
      // Had Hermes lost its own history, Roost would have put the earlier turn into this message.
      expect(user).not.toContain('19 and 23');
      expect(JSON.stringify(sent.messages)).toContain('The sum of 19 and 23 is 42');
      expect(system).toContain('The owner counts herons.');
    },
    async goOnAfter(upheaval: () => Promise<unknown>) {
      const before = await chat.runs();
      await upheaval();
      expect(await chat.runs()).toEqual(before);
      await story.goOn();
    },
  };
  await story.goOnAfter(() => roost.restart());
  return story;
}
