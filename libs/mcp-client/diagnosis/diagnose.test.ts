import { expect, test } from 'vitest';
import { createTestCa } from '#test/certificates';
import { diagnose } from '../index.ts';
import { ports, program, remote, serve } from '../testing/harness.ts';

const authority = await createTestCa();
const trusting = { tls: { ca: authority.cert } };
const stepsOf = async (entry) => (await diagnose('demo', entry, ports)).steps;
const lastStep = async (entry) => (await stepsOf(entry)).at(-1)!;
const answering = (status, body, type = 'text/plain', only?) =>
  serve({
    intercept: (request, response) =>
      (!only || request.method === only) && response.writeHead(status, { 'content-type': type }).end(body),
  });

test('a working server passes every step, as it happens, and is left with no session', async () => {
  const server = await serve({ tls: await authority.issue(), token: 'right' });
  const live: unknown[] = [];
  const entry = remote(server.url, { ...trusting, headers: { Authorization: 'Bearer right' } });
  const { ok, steps, tools } = await diagnose('my-app', entry, ports, (step) => live.push(step));
  expect(ok).toBe(true);
  expect(steps.map(({ name, status }) => `${name} ${status}`)).toEqual(
    ['configuration', 'reach', 'tls', 'preflight', 'sign-in', 'handshake', 'tools'].map(
      (name) => `${name} ok`,
    ),
  );
  expect(live).toEqual(steps);
  expect(steps[2]!.details).toEqual([
    expect.stringMatching(/^localhost, issued by Roost Test CA, expires 2/),
    expect.any(String),
  ]);
  expect(tools).toMatchObject([{ name: 'echo', registeredAs: 'mcp__my_app__echo', readOnly: true }]);
  await expect.poll(() => [server.sessions.size, server.sockets.size]).toEqual([0, 0]);
});

test.each([
  ['example.com/mcp', {}, 'not an HTTP or HTTPS URL'],
  ['file:///etc/hosts', {}, 'not an HTTP or HTTPS URL'],
  [undefined, { headers: { 'X-Key': 'a\r\nX-Other: b' } }, 'The header X-Key'],
  [undefined, { tls: { ca: 'ca.pem' } }, 'no PEM certificate'],
])('a bad entry fails before anything is sent: %s %j', async (url, rest, summary) => {
  const server = await serve();
  expect(await stepsOf(remote(url ?? server.url, rest))).toMatchObject([
    { status: 'failed', summary: expect.stringContaining(summary) },
  ]);
  expect(server.requests).toEqual([]);
});

test.each([false, true])('a closed port fails at reach (skip_preflight: %s)', async (skipPreflight) => {
  const server = await serve();
  await server.close();
  expect((await stepsOf(remote(server.url, { skipPreflight }))).slice(1)).toMatchObject([
    { name: 'reach', code: 'connection_refused' },
  ]);
});

test.each([
  [401, 'sign-in', 'Check the token'],
  [403, 'sign-in', 'Check the token'],
  [400, 'handshake', 'transport: sse'],
  [405, 'handshake', 'transport: sse'],
  [404, 'handshake', '/mcp'],
  [503, 'handshake', 'fault is at the server'],
])('HTTP %i shows the status, the address and an excerpt', async (status, name, fix) => {
  const server = await answering(status, `No\n\u001b[31mluck ${'x'.repeat(200_000)}`);
  const step = await lastStep(remote(server.url));
  expect(step).toMatchObject({ name, fix: expect.stringContaining(fix) });
  expect(step.summary).toContain(`HTTP ${status} from ${server.url}. It said: No [31mluck`);
  expect(step.summary.length).toBeLessThan(400);
});

test('a refusal suggests signing in only to an OAuth server, and names a variable that is not set', async () => {
  const { url } = await answering(401, '');
  expect((await lastStep(remote(url, { oauth: {} }))).fix).toBe('Sign in again.');
  expect((await lastStep(remote(url, { unsetVariables: ['API_KEY'] }))).details.join()).toContain(
    'API_KEY is not set',
  );
});

test.each([
  [200, "a website's address"],
  [502, "an intermediary's"],
])('HTML with status %i is called what it is', async (status, meaning) => {
  const { url } = await answering(status, '<html><title>Welcome</title></html>', 'text/html');
  expect(await lastStep(remote(url))).toMatchObject({
    name: 'preflight',
    summary: expect.stringContaining(meaning),
  });
});

test('a web page on GET alone does not stop a working server, and skip_preflight does not ask for it', async () => {
  const server = await answering(200, '<html>', 'text/html', 'GET');
  expect((await stepsOf(remote(server.url, { skipPreflight: true })))[2]).toMatchObject({
    name: 'preflight',
    status: 'skipped',
  });
  expect(server.requests.filter(({ method }) => method === 'GET')).toEqual([]);
  expect((await diagnose('demo', remote(server.url), ports)).ok).toBe(true);
});

test.each([
  ['certificate_untrusted', {}, { skipPreflight: true }, 'expires'],
  ['certificate_expired', { expired: true }, trusting, 'expired'],
  ['certificate_wrong_host', { hosts: ['mcp.example.com'] }, trusting, 'DNS:mcp.example.com'],
])(
  '%s shows the chain and the expected name, and never offers to stop verifying',
  async (code, issue, rest, detail) => {
    const server = await serve({ tls: await authority.issue(issue) });
    const step = await lastStep(remote(server.url, rest));
    expect(step).toMatchObject({ name: 'tls', code });
    expect(step.details.slice(0, 2)).toEqual([
      'Expected host name: 127.0.0.1',
      expect.stringContaining(detail),
    ]);
    expect(step.fix).not.toMatch(/false|\boff\b/);
    expect(server.requests).toEqual([]);
  },
);

test('verification that is switched off is a warning, and HTTPS on a plain port a failure', async () => {
  const { url } = await serve({ tls: await authority.issue() });
  expect((await stepsOf(remote(url, { tls: { verify: false } })))[2]).toMatchObject({
    name: 'tls',
    status: 'warning',
  });
  expect(await lastStep(remote((await serve()).url.replace('http', 'https')))).toMatchObject({
    code: 'tls_failed',
  });
});

test('a server that never answers is a timeout in connecting', async () => {
  const { url } = await serve({ intercept: () => true });
  expect(await lastStep(remote(url, { connectTimeoutSeconds: 0.2 }))).toMatchObject({
    code: 'connect_timeout',
  });
});

test('programs: missing, crashing and chatty', async () => {
  const missing = await lastStep({ transport: 'stdio', command: 'roost-no-such-program' });
  expect(missing).toMatchObject({ name: 'reach', fix: 'Install it, or give its full path.' });
  expect(
    await lastStep(program('quirky-server.mjs', ['crash'], { env: { API_KEY: 'planted' } })),
  ).toMatchObject({
    summary: "The server's process exited with code 3.",
    details: ['stderr: Cannot sign in with [hidden]'],
  });
  const chatty = await stepsOf(program('quirky-server.mjs', ['banner']));
  expect(chatty[2]).toMatchObject({
    status: 'ok',
    details: ['stdout: Starting up...', 'stdout: {"level":"info"}'],
  });
});

test.each([
  [{ tools: { include: [] } }, 'tools.include is an empty list'],
  [{ tools: { include: ['ecko'] } }, "matches none of the server's tools"],
  [{ tools: { exclude: ['*'] } }, 'The filter hides all'],
  [{ enabled: false }, 'enabled: false'],
])('%j is named as the reason for having no tools', async (rest, reason) => {
  const steps = await stepsOf(remote((await serve()).url, rest));
  expect(JSON.stringify(steps.filter(({ status }) => status === 'warning'))).toContain(reason);
});
