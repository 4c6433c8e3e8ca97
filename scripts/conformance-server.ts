// Runs the official MCP conformance suite's server scenarios, in both versions, against a bot in a scratch Roost.
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { freePort } from '#local-services';
import { runConformance } from './conformance.ts';

const NOT_APPLICABLE: [RegExp, string][] = [
  [
    /^(tools-call-|json-schema|elicitation-|input-required-|server-sse-polling|http-custom-header)/,
    "it calls the suite's own tools",
  ],
  [/^(resources-|prompts-|completion-|logging-|sep-2164)/, 'a capability that this server does not declare'],
  [/^(tasks-|sep-2640)/, 'an extension that this server does not declare'],
];

/** Single checks, in scenarios that otherwise apply, that need the suite's own tool, prompts or resources. */
const NEED_FIXTURES =
  /^sep-2575-(server-rejects-undeclared-capability|missing-capability-http-400|http-server-no-independent-requests-on-stream|server-no-log-without-loglevel)$|^sep-2549-(prompts|resources|resources-templates)-list-/;

function excuses(output: string): boolean {
  const failed = [...output.matchAll(/\[(\S+) *\] FAILURE/g)];
  return failed.length > 0 && failed.every(([, check = '']) => NEED_FIXTURES.test(check));
}

const folder = mkdtempSync(join(tmpdir(), 'roost-conformance-'));
const port = await freePort();
const inherited = Object.entries(process.env).filter(([name]) => !/^ROOST_(?!CACHE_DIR)/.test(name));
const env = {
  ...Object.fromEntries(inherited),
  ROOST_CONFIG_DIR: folder,
  ROOST_MODEL: 'demo',
  ROOST_SIGNUP: 'open',
  ROOST_REGISTRY_URL: 'off',
  ROOST_CHROMIUM: 'none',
};
const roost = (args: string[], input?: string): string =>
  execFileSync('bin/roost', args, { env, input, encoding: 'utf8' });

const up = spawn('bin/roost', ['up', '--data', join(folder, 'data'), '--port', String(port)], {
  env,
  stdio: ['ignore', 'pipe', 'inherit'],
});
const stopped = once(up, 'close');
try {
  for await (const line of createInterface({ input: up.stdout })) if (line.includes('Roost is ready')) break;
  up.stdout.resume();
  roost(
    ['login', `http://127.0.0.1:${port}`, '--email', 'owner@example.com', '--signup', '--password-stdin'],
    randomUUID(),
  );
  roost(['bots', 'create', 'Subject']);
  const { url, token } = JSON.parse(
    roost(['mcp', 'clients', 'create', 'Suite', '--tools', 'all', '--json']),
  ) as Record<'url' | 'token', string>;

  // The suite cannot sign in, so this adds the token and changes nothing else.
  const front = createServer((incoming, outgoing) => {
    const headers = [...incoming.rawHeaders, 'authorization', `Bearer ${token}`];
    const onward = request(url, { method: incoming.method, headers }, (reply) => {
      outgoing.writeHead(reply.statusCode ?? 502, reply.rawHeaders).flushHeaders();
      reply.pipe(outgoing);
    });
    outgoing.on('close', () => onward.destroy());
    incoming.pipe(onward.on('error', () => outgoing.destroy()));
  }).unref();
  await once(front.listen(0, '127.0.0.1'), 'listening');
  const subject = ['--url', `http://127.0.0.1:${(front.address() as AddressInfo).port}/mcp`];
  await runConformance({ name: 'server', subject, notApplicable: NOT_APPLICABLE, excuses });
} finally {
  up.kill('SIGINT');
  await stopped;
  rmSync(folder, { recursive: true, force: true });
}
