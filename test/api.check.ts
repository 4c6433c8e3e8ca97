// Run by `npm run test:api`, which installs schemathesis and cuts off the network.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { dataOf } from '#api-client';
import type { Person } from '#test/accounts';
import { homeOf } from '#test/homes';
import { loadResources, Scene } from '#test/resource';
import { startWorld, type TestBot } from '#test/world';

const CHECKS = [
  'not_a_server_error',
  'status_code_conformance',
  'content_type_conformance',
  'response_headers_conformance',
  'response_schema_conformance',
];
const HOUR = 3_600_000;

expect(Object.keys(networkInterfaces()), 'the network devices').toEqual(['lo']);
// Look-ups could still leave through a resolver's Unix socket.
const world = await startWorld({
  env: { NODE_OPTIONS: `--import=${new URL('support/walled-network.ts', import.meta.url).href}` },
});
afterAll(() => world.close());
const resources = await loadResources();
// The usual one is a bare row, with no snapshots to compare or restore.
resources.set('changeId', {
  visibleTo: 'owner',
  async create(scene) {
    const home = homeOf(world, scene.owner, { params: await scene.params('botId') } as TestBot);
    await home.upload('work/notes.txt', 'Hello');
    return (await home.changes())[0].id;
  },
});
const operator = await world.operator();
const document: any = await (await fetch(`${world.url}/api/openapi.json`)).json();
const operations = Object.entries<Record<string, any>>(document.paths)
  .flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method, operation })),
  )
  .filter(({ path }) => new RegExp(process.env.ONLY ?? '').test(path))
  // These answers never end.
  .filter(({ operation }) => !operation.responses[200]?.content?.['text/event-stream']);
type Operation = (typeof operations)[number];

/** Fuzzes the operations as `caller`, with the ids of what `owner` has. Gives the exit status. */
async function fuzz(caller: Person, owner: Person, chosen: Operation[]) {
  const scene = new Scene(world, owner, resources);
  const bearer = ({ token }: { token: string }) => `headers = { Authorization = "Bearer ${token}" }`;
  // Signing out ends its token, and every later request would then be refused unread.
  const spare = await dataOf(caller.api.POST('/api/me/tokens', { body: { name: 'Spare' } }));
  const signOut = ['[[operations]]', 'include-path = "/api/auth/sign-out"', bearer(spare)];
  const config = [bearer(caller), ...signOut, '[parameters]'];
  for (const param of resources.keys()) config.push(`"path.${param}" = "${await scene.need(param)}"`);
  const paths: Record<string, object> = {};
  for (const { path, method, operation } of chosen) paths[path] = { ...paths[path], [method]: operation };
  await writeFile(join(world.folder, 'schemathesis.toml'), config.join('\n'));
  await writeFile(join(world.folder, 'openapi.json'), JSON.stringify({ ...document, paths }));
  const options = {
    url: world.url,
    checks: CHECKS.join(),
    phases: 'fuzzing',
    mode: 'all',
    'max-examples': process.env.EXAMPLES,
    // Removals keep their order.
    workers: chosen.every(removes) ? 1 : 4,
    seed: process.env.SEED ?? 1,
    'request-timeout': 120,
    'max-redirects': 0,
    'suppress-health-check': 'all',
  };
  const args = Object.entries(options).map(([name, value]) => `--${name}=${value}`);
  const child = spawn(process.env.SCHEMATHESIS!, ['run', 'openapi.json', '--no-shrink', ...args], {
    cwd: world.folder,
    stdio: 'inherit',
  });
  const [status] = await once(child, 'exit');
  expect((await caller.api.GET('/api/me')).data?.user.id, 'who was still signed in').toBe(caller.id);
  return status;
}

const isForOperators = ({ operation }: Operation) => operation['x-access']?.operator;
const removes = ({ method }: Operation) => method === 'delete';
const ofOperators = operations.filter(isForOperators);
const ofMembers = operations.filter((operation) => !isForOperators(operation));
const removals = ofMembers.filter(removes).sort((a, b) => b.path.length - a.path.length);
const others = ofMembers.filter((operation) => !removes(operation));
expect(operations.length, 'the operations that ONLY matches').toBeGreaterThan(0);

test.runIf(others.length)('as a member', { timeout: HOUR }, async () => {
  const member = await world.signUp();
  expect(await fuzz(member, member, others)).toBe(0);
});

test.runIf(removals.length)(
  'as a member who removes things, the innermost first',
  { timeout: HOUR },
  async () => {
    const member = await world.signUp();
    expect(await fuzz(member, member, removals)).toBe(0);
  },
);

test.runIf(ofOperators.length)('as the operator', { timeout: HOUR }, async () => {
  expect(await fuzz(operator, await world.signUp(), ofOperators)).toBe(0);
});
