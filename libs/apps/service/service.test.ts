import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { Guard, systemDial } from '#net';
import { type ServiceCredential, serviceApp } from '../index.ts';
import { connect } from '../testing/client.ts';

const seen: { url?: string; method?: string; authorization?: string; body: string }[] = [];
const server = createServer((req, res) => {
  void text(req).then((body) => {
    seen.push({ url: req.url, method: req.method, authorization: req.headers.authorization, body });
    const query = new URL(req.url!, 'http://service').searchParams;
    if (query.has('to')) return res.writeHead(307, { location: query.get('to')! }).end();
    if (query.has('drop')) return res.destroy();
    res.writeHead(Number(query.get('status') ?? 200), { link: `<${req.url}>; rel="next"` });
    return res.end('x'.repeat(Number(query.get('pad'))) + JSON.stringify(seen.at(-1)));
  });
}).listen(0, '127.0.0.1');
await once(server, 'listening');
const guard = new Guard({
  privateHosts: ['home.internal:8123', 'other.internal:8123'],
  resolve: async () => ['127.0.0.1'],
  dial: (_, __, signal) => systemDial('127.0.0.1', (server.address() as AddressInfo).port, signal),
});
afterAll(() => guard.close().then(() => server.close()));
beforeEach(() => void seen.splice(0));

const KEY = 'planted/se+cret=1';
const open = (credential: ServiceCredential, baseUrl = 'http://home.internal:8123/api') =>
  connect(
    serviceApp(
      { title: 'Home', baseUrl, notes: 'GET /states lists devices.', credential: async () => credential },
      guard,
    ),
  );
const { call, raw, tools } = await open({ headers: { authorization: `Bearer ${KEY}` } });

test('reads and writes under the address, with the credential added', async () => {
  expect(await tools()).toMatchObject([
    {
      name: 'read',
      annotations: { readOnlyHint: true },
      description: expect.stringContaining('GET /states lists devices.'),
    },
    { name: 'write', annotations: { readOnlyHint: false } },
  ]);
  await call('read', { path: '/projects/group%2Fname/.config', query: { q: '../a b' } });
  await call('read', { path: 'http://home.internal:8123/api/states?page=2' });
  await call('read', { path: '' });
  await call('write', { method: 'PUT', path: 'lamp', body: '{"on":true}' });
  expect(seen.map(({ url }) => url)).toEqual([
    '/api/projects/group%2Fname/.config?q=..%2Fa+b',
    '/api/states?page=2',
    '/api',
    '/api/lamp',
  ]);
  expect(seen[3]).toMatchObject({ method: 'PUT', body: '{"on":true}', authorization: `Bearer ${KEY}` });
});

test.each([
  '../admin',
  '/a/../../admin',
  '%2e%2e/admin',
  '.%2E/admin',
  '..%2fadmin',
  '%252e%252e%252fadmin',
  '..;/admin',
  '..\\admin',
  '..%5cadmin',
  '.\t./admin',
  '..%20/admin',
  '%c0%ae%c0%ae/admin',
  '．．/admin',
  '..%00/admin',
  '//other.internal:8123/api',
  'http://other.internal:8123/api/x',
  'http://home.internal:8123/api-admin',
  'http://me@home.internal:8123/api/x',
  'https://home.internal:8123/api/x',
])('refuses the path %s', async (path) => {
  await expect(call('read', { path })).rejects.toMatchObject({ code: 'outside_service' });
  expect(seen).toEqual([]);
});

test('a redirect is followed only by a read, and only inside', async () => {
  await call('read', { path: 'a', query: { to: '/api/b' } });
  for (const to of ['/admin', 'http://other.internal:8123/api/b', '/api/..%2fadmin']) {
    await expect(call('read', { path: 'a', query: { to } })).rejects.toMatchObject({
      code: 'outside_service',
    });
  }
  expect(await call('write', { method: 'POST', path: 'a', query: { to: '/api/c' } })).toContain(
    'location: /api/c',
  );
  expect(seen.map(({ url }) => url!.replace(/\?.*/, ''))).toEqual([
    '/api/a',
    '/api/b',
    '/api/a',
    '/api/a',
    '/api/a',
    '/api/a',
  ]);
});

test('a read cannot be turned into a write, and a write without an answer is not repeated', async () => {
  await expect(call('read', { path: 'lamp?_method=DELETE' })).rejects.toMatchObject({
    code: 'method_override',
  });
  await expect(call('write', { method: 'POST', path: 'lamp?drop' })).rejects.toMatchObject({
    code: 'outcome_unknown',
  });
  expect(seen).toHaveLength(1);
});

test('an echoed credential is in no result', async () => {
  const inQuery = await open({ query: { key: KEY } });
  const malformed = await open({ headers: { 'x-key': `${KEY}\nmore` } });
  const results = [
    await raw('read', { path: 'echo' }),
    await raw('read', { path: 'echo?status=401' }),
    await raw('write', { method: 'POST', path: 'echo?status=500' }),
    await raw('read', { path: 'echo?pad=19920' }),
    await inQuery.raw('read', { path: 'echo' }),
    await malformed.raw('read', { path: 'echo' }),
  ];
  expect(seen.at(-1)!.url).toContain('key=planted');
  expect(JSON.stringify(results[0])).toContain('Bearer [credential]');
  expect(JSON.stringify(results)).not.toContain('planted');
});

test.each(['http://example.com/api', 'https://10.0.0.1/api', 'https://example.com/api?key=1'])(
  'refuses the address %s',
  (baseUrl) => {
    expect(() => open({}, baseUrl)).toThrow(expect.objectContaining({ name: 'RoostError' }));
  },
);
