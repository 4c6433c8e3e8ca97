import { createServer as createPlainServer } from 'node:http';
import { createServer, type ServerOptions } from 'node:https';
import { expect, onTestFinished, test } from 'vitest';
import { createTestCa, type IssueOptions } from '#test/certificates';
import { createForwardProxy, describeNetworkError } from './index.ts';
import { guardTo, listen, PUBLIC } from './testing/network.ts';

const ca = await createTestCa();
const SITE = 'https://example.com/';

async function site(certificate: IssueOptions = {}, options: ServerOptions = {}) {
  const identity = await ca.issue({ hosts: ['example.com'], ...certificate });
  const server = createServer({ ...identity, ...options }, (req, res) =>
    req.url === '/down' ? res.writeHead(302, { location: 'http://example.com/' }).end() : res.end('hello'),
  );
  return (await listen(server)).port;
}

test("trusts the operator's authorities, and is not redirected down to plain HTTP", async () => {
  const { guard } = guardTo(await site(), { extraCa: ca.cert });
  expect(await (await guard.fetch(SITE)).text()).toBe('hello');
  await expect(guard.fetch(`${SITE}down`)).rejects.toMatchObject({ code: 'https_required' });
});

test.each([
  ['tls_untrusted', {}, undefined],
  ['tls_expired', { expired: true }, ca.cert],
  ['tls_wrong_host', { hosts: ['other.example.com'] }, ca.cert],
])('names the fault %s', async (code, certificate, extraCa) => {
  const { guard } = guardTo(await site(certificate), { extraCa });
  expect(await guard.fetch(SITE).catch((error) => describeNetworkError(error, SITE))).toMatchObject({ code });
});

test("a connection's own authority and client certificate stay in its pool", async () => {
  const { guard } = guardTo(await site({}, { ca: ca.cert, requestCert: true }));
  const passphrase = 'open';
  const dispatcher = guard.dispatcher({ ca: ca.cert, passphrase, ...(await ca.issue({ passphrase })) });
  const anonymous = guard.dispatcher({ ca: ca.cert });
  for (const pool of [dispatcher, anonymous]) onTestFinished(() => pool.destroy());
  expect(await (await guard.fetch(SITE, { dispatcher })).text()).toBe('hello');
  await expect(guard.fetch(SITE, { dispatcher: anonymous })).rejects.toThrow();
  await expect(guard.fetch(SITE)).rejects.toThrow();
});

test.each([
  [false, PUBLIC],
  [true, 'example.com'],
])('TLS runs end to end through a company proxy (byName: %s)', async (byName, target) => {
  const asked: string[] = [];
  const company = createForwardProxy({
    guard: guardTo(await site()).guard,
    authorize: async (host) => void asked.push(host),
  });
  const { port } = await listen(createPlainServer().on('connect', company.handleConnect));
  const { guard } = guardTo(port, { extraCa: ca.cert, proxy: { https: 'proxy.internal:3128', byName } });
  expect(await (await guard.fetch(SITE)).text()).toBe('hello');
  expect(asked).toEqual([target]);
});
