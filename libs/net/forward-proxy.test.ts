import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { forbidden } from '#errors';
import { createForwardProxy } from './index.ts';
import { guardTo, listen } from './testing/network.ts';

async function world() {
  const site = await listen(
    createServer((req, res) => {
      if (req.url === '/stream') res.write('first');
      else void text(req).then((body) => res.end(JSON.stringify({ ...req.headers, url: req.url, body })));
    }),
  );
  const { guard, dialled } = guardTo(site.port);
  const proxy = createForwardProxy({
    guard,
    async authorize(host) {
      if (host === 'new.example.com') throw forbidden('host_refused', 'That host is new.', 'Ask the owner.');
    },
  });
  const front = await listen(createServer(proxy.handleRequest).on('connect', proxy.handleConnect));
  const ask = (method: string, path: string, headers = {}) =>
    request({ host: '127.0.0.1', port: front.port, method, path, headers, agent: false });
  return { site, front, dialled, ask };
}

test('forwards a request under the host that was authorised', async () => {
  const outgoing = (await world()).ask('POST', 'http://example.com/a?b', {
    host: 'new.example.com',
    'proxy-authorization': 'x',
  });
  outgoing.write('in ');
  const [response] = await once(outgoing.end('parts'), 'response');
  const seen = JSON.parse(await text(response));
  expect(seen).toMatchObject({ host: 'example.com', url: '/a?b', body: 'in parts' });
  expect(seen).not.toHaveProperty('proxy-authorization');
});

test.each([
  ['NEW.example.com.', 'That host is new. Ask the owner.'],
  ['db.internal', 'private or special address'],
])('refuses %s with the reason', async (host, reason) => {
  const { ask, dialled } = await world();
  const [response] = await once(ask('GET', `http://${host}/`).end(), 'response');
  expect([response.statusCode, await text(response)]).toEqual([403, expect.stringContaining(reason)]);
  const [answer, socket, head] = await once(ask('CONNECT', `${host}:443`).end(), 'connect');
  expect([answer.statusCode, head + (await text(socket))]).toEqual([403, expect.stringContaining(reason)]);
  expect(dialled).toEqual([]);
});

test('streams end when the client goes', async () => {
  const { ask, site, front } = await world();
  const [response] = await once(ask('GET', 'http://example.com/stream').end(), 'response');
  const [, tunnel] = await once(ask('CONNECT', 'example.com:443').end(), 'connect');
  tunnel.write('GET /stream HTTP/1.1\r\nhost: example.com\r\n\r\n');
  expect(String(await once(tunnel, 'data'))).toContain('first');
  expect(site.sockets.size).toBe(2);
  response.destroy();
  tunnel.destroy();
  await expect.poll(() => site.sockets.size + front.sockets.size).toBe(0);
});
