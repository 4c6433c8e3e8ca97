import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Guard } from '#net';
import { ToolProviderClient } from './provider-client.ts';
import type { Provider } from './provider-store.ts';
import { search } from './search.ts';

const client = new ToolProviderClient(new Guard({}));

/** A provider that gives these answers in turn. */
async function answering(settings: Pick<Provider, 'api' | 'purpose'>, ...answers: [number, object][]) {
  const server = createServer((_, response) => {
    const [status, body] = answers.shift()!;
    response.writeHead(status, { 'retry-after': '0', connection: 'close' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { provider: { ...settings, url, key: 'key', model: null, voice: null, dollars: 0 }, answers };
}

test('a search waits out a short rate limit, and one that Brave would refuse is not sent', async () => {
  const found = { type: 'search', web: { results: [{ url: 'https://example.com' }] } };
  const { provider } = await answering({ api: 'brave', purpose: 'search' }, [429, {}], [200, found]);
  await expect(search(client, provider, { query: 'a '.repeat(51), limit: 1 })).rejects.toThrow('50 words');
  expect(await search(client, provider, { query: 'herons', limit: 1 })).toMatchObject(found.web.results);
});

test("an image is asked for once, and a spent allowance is the operator's to mend", async () => {
  const spent = { error: { code: 'insufficient_quota' } };
  const { provider, answers } = await answering(
    { api: 'openai', purpose: 'images' },
    [429, spent],
    [200, {}],
  );
  await expect(client.bytes(provider, { path: '/images/generations', body: {} })).rejects.toMatchObject({
    fix: expect.stringContaining('quota'),
  });
  expect(answers).toHaveLength(1);
});

test('a retired model is named, with who can replace it', async () => {
  const gone = { error: { code: 'model_not_found' } };
  const { provider } = await answering({ api: 'openai', purpose: 'speech' }, [404, gone], [400, gone]);
  for (const status of [404, 400]) {
    await expect(
      client.bytes({ ...provider, model: 'voice-1' }, { path: '/audio/speech', body: {} }),
    ).rejects.toMatchObject({
      message: expect.stringMatching(`voice-1, which it may have retired .HTTP ${status}`),
      fix: expect.stringContaining('Admin, Tools'),
    });
  }
});

test('engines that shut SearXNG out are not taken for a search without results', async () => {
  const { provider } = await answering(
    { api: 'searxng', purpose: 'search' },
    [200, { results: [], unresponsive_engines: [['one', 'CAPTCHA']] }],
    [200, { results: [], unresponsive_engines: [] }],
  );
  await expect(search(client, provider, { query: 'herons', limit: 1 })).rejects.toThrow('one: CAPTCHA');
  expect(await search(client, provider, { query: 'herons', limit: 1 })).toEqual([]);
});
