import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { describeNetworkError, readLimited } from './index.ts';
import { guardTo, listen, PUBLIC } from './testing/network.ts';

const refused = { code: 'private_address' };

function site() {
  const server = createServer((req, res) => {
    const query = new URL(req.url!, 'http://site').searchParams;
    if (req.url === '/loop') res.writeHead(302, { location: '/loop' }).end();
    else if (query.has('to'))
      res.writeHead(Number(query.get('status') ?? 302), { location: query.get('to')! }).end();
    else void text(req).then((body) => res.end(JSON.stringify({ ...req.headers, method: req.method, body })));
  });
  return listen(server);
}

test.each(
  `127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1
   198.18.0.1 224.0.0.1 255.255.255.255 １２７.0.0.1 127.0.0.1. localhost a.LOCALHOST. [::] [::1] [::127.0.0.1]
   [::ffff:127.0.0.1] [::ffff:0:a00:1] [64:ff9b::a00:1] [64:ff9b:1::1] [2002:7f00:1::] [2001:0:1::1] [fd00::1]
   [fe80::1] [fec0::1] [ff02::1] db.internal`.split(/\s+/),
)('refuses %s without dialling', async (host) => {
  const { guard, dialled } = guardTo(undefined);
  await expect(guard.connect(host, 443)).rejects.toMatchObject(refused);
  await expect(guard.fetch(`https://${host}/`)).rejects.toMatchObject(refused);
  expect(dialled).toEqual([]);
});

test('one private answer spoils a name, and a name that rebinds is checked each time', async () => {
  const answers = [[PUBLIC, '::ffff:10.0.0.1'], [PUBLIC], ['10.0.0.1'], ['64:ff9b::5db8:d822']];
  const { guard, dialled } = guardTo((await site()).port, { resolve: async () => answers.shift()! });
  await expect(guard.connect('example.com', 80)).rejects.toMatchObject(refused);
  await guard.connect('example.com', 80);
  await expect(guard.connect('example.com', 80)).rejects.toMatchObject(refused);
  await guard.connect('example.com', 80);
  expect(dialled).toEqual([`${PUBLIC}:80`, '64:ff9b::5db8:d822:80']);
});

test('an allowance is for one host and port, and does not pass to a derived guard', async () => {
  const { guard } = guardTo((await site()).port, { privateHosts: [' N8N.internal:5678'] });
  expect((await guard.fetch(guard.checkUrl('http://n8n.internal:5678/'))).status).toBe(200);
  await expect(guard.fetch('http://n8n.internal:5679/')).rejects.toMatchObject(refused);
  await expect(guard.with({}).fetch('http://n8n.internal:5678/')).rejects.toMatchObject(refused);
  expect(() => guard.with({ privateHosts: ['n8n.internal'] })).toThrow('not a host and a port');
});

test.each([
  ['http://example.com', 'https_required'],
  ['https://a:b@example.com', 'credentials_in_url'],
  ['https://10.0.0.1', 'private_address'],
  ['file:///notes', 'invalid_url'],
  ['example.com', 'invalid_url'],
])('checkUrl refuses %s', (url, code) => {
  expect(() => guardTo(undefined).guard.checkUrl(url)).toThrow(expect.objectContaining({ code }));
});

test('redirects are rechecked, and carry neither credentials nor bodies to another origin', async () => {
  const { guard } = guardTo((await site()).port);
  const headers = { authorization: 'Bearer a', 'x-api-key': 'b', accept: 'text/plain' };
  const go = async (query: string, init = {}) =>
    (await guard.fetch(`http://example.com/${query}`, { headers, ...init })).json();
  const post = { method: 'POST', body: 'secret' };

  expect(await go('?to=/next&status=307', post)).toMatchObject({ ...headers, ...post });
  const elsewhere = await go('?to=http://other.example.com/', post);
  expect(elsewhere).toMatchObject({
    host: 'other.example.com',
    accept: 'text/plain',
    method: 'GET',
    body: '',
  });
  expect(elsewhere).not.toHaveProperty('authorization');
  expect(elsewhere).not.toHaveProperty('x-api-key');
  await expect(go('?to=http://other.example.com/&status=307', post)).rejects.toMatchObject({
    code: 'cross_origin_redirect',
  });
  await expect(go('?to=http://db.internal/')).rejects.toMatchObject(refused);
  await expect(go('loop')).rejects.toMatchObject({ code: 'too_many_redirects' });
});

test('behind a company proxy it checks first, then tunnels to the checked address', async () => {
  const asked: unknown[] = [];
  const proxy = createServer((_, res) => res.end('direct')).on('connect', (req, socket) => {
    asked.push([req.url, req.headers['proxy-authorization']]);
    if (req.url!.endsWith(':81')) return void socket.end('HTTP/1.1 407 No\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.once('data', () => socket.end('HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\ntunnelled'));
  });
  const { guard } = guardTo((await listen(proxy)).port, {
    proxy: { http: 'http://me:p%40ss@proxy.internal:3128', noProxy: 'localhost, .near.example.com' },
  });
  expect(await (await guard.fetch('http://example.com/')).text()).toBe('tunnelled');
  expect(await (await guard.fetch('http://a.near.example.com/')).text()).toBe('direct');
  await expect(guard.fetch('http://db.internal/')).rejects.toMatchObject(refused);
  expect(asked).toEqual([[`${PUBLIC}:80`, `Basic ${btoa('me:p@ss')}`]]);
  await expect(guard.fetch('http://example.com:81/')).rejects.toMatchObject({ code: 'proxy_refused' });
});

test('failures name their cause and never the path', async () => {
  const url = 'https://example.com/secret';
  const failure = ({ guard }: ReturnType<typeof guardTo>, init = {}) =>
    guard.fetch(url, init).catch((error) => describeNetworkError(error, url));
  expect(await failure(guardTo(undefined, { resolve: async () => [] }))).toMatchObject({
    code: 'dns_failed',
    message: 'example.com could not be found in DNS.',
  });
  expect(await failure(guardTo((await site()).port))).toMatchObject({ code: 'tls_failed' });
  const silent = guardTo(undefined, { resolve: () => new Promise(() => {}) });
  expect(await failure(silent, { signal: AbortSignal.timeout(1) })).toMatchObject({ code: 'timeout' });
});

test('readLimited stops an endless body', async () => {
  const endless = new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(100)) });
  await expect(readLimited(endless, 1000)).rejects.toMatchObject({ code: 'body_too_large' });
  expect(String(await readLimited(new Response('four').body, 4))).toBe('four');
});
