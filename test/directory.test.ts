import { afterAll, beforeAll, expect, test } from 'vitest';
import { createApi, dataOf } from '#api-client';
import type { Person } from '#test/accounts';
import { registryRecord, startRegistry } from '#test/mcp-registry';
import { startWorld, type World } from '#test/world';

const COUNT = 25_000;
const nameOf = (index: number) => `com.example.p${String(index).padStart(5, '0')}/server`;
const generated = Array.from({ length: COUNT }, (_, index) =>
  registryRecord(nameOf(index), {
    title: `Service ${index}`,
    description: index % 1000 ? 'Keeps notes.' : 'Forecasts the weather.',
  }),
);

let registry: Awaited<ReturnType<typeof startRegistry>>;
let world: World;
let operator: Person;
let lateCursor: string | null;

beforeAll(async () => {
  registry = await startRegistry([
    ...generated,
    registryRecord('org.example/weather', { title: 'Météo Weather' }),
    registryRecord('org.example/weather', { title: 'An old version', version: '9.0.0' }, { isLatest: false }),
    registryRecord('org.example/local', { remotes: [] }),
    registryRecord('org.example/odd', { remotes: [{ type: 'sse', url: 'https://example.com/\0\ud800' }] }),
  ]);
  world = await startWorld({ env: { ROOST_REGISTRY_URL: registry.url } });
  operator = await world.operator();
});
afterAll(() => Promise.all([world?.close(), registry?.close()]));

const status = async () => (await dataOf(operator.api.GET('/api/admin/catalog'))).directory;
const search = (query: string, more = {}) =>
  dataOf(
    createApi({ baseUrl: world.url }).GET('/api/catalog/directory', {
      params: { query: { query, ...more } },
    }),
  );
const titles = async (query: string) => (await search(query)).items.map(({ title }) => title);

async function sync() {
  const before = await status();
  await operator.api.POST('/api/admin/catalog/directory/sync');
  await expect
    .poll(
      async () => {
        const { state, syncedAt } = await status();
        return state === 'failing' || syncedAt !== before.syncedAt;
      },
      { interval: 300, timeout: 80_000 },
    )
    .toBe(true);
  return status();
}

test('nothing is fetched until the operator starts it', async () => {
  expect(await status()).toMatchObject({ state: 'waiting', count: 0 });
  expect(registry.requests).toEqual([]);
});

test('an import that fails midway carries on from the page where it stopped', async () => {
  registry.failAt = 120;
  expect(await sync()).toMatchObject({
    state: 'failing',
    problem: { message: expect.stringContaining('503') },
  });
  expect(await titles('service 11000')).toEqual(['Service 11000']);

  // A second request for a pass must not start a second reader.
  const [done] = await Promise.all([sync(), operator.api.POST('/api/admin/catalog/directory/sync')]);
  expect(done).toMatchObject({ state: 'ready', count: COUNT + 2 });
  const cursors = registry.requests.map((query) => query.get('cursor'));
  lateCursor = cursors.at(-1)!;
  expect(cursors.length - new Set(cursors).size).toBe(1);
  expect((await dataOf(operator.api.GET('/api/admin/catalog/directory/skipped'))).items).toEqual([
    { reason: expect.stringContaining('no remote'), count: 1, names: ['org.example/local'] },
  ]);
});

test('anyone can search it, titles first, page by page', async () => {
  const first = await search('WEATH', { limit: 20 });
  expect(first.items[0]).toMatchObject({
    id: 'directory:org.example/weather',
    origin: 'directory',
    host: 'mcp.example.com',
    needs: 'unknown',
  });
  const second = await search('WEATH', { limit: 20, cursor: first.nextCursor });
  expect(new Set([...first.items, ...second.items].map(({ id }) => id)).size).toBe(26);
  expect(second.nextCursor).toBeNull();
  expect(await titles('meteo')).toEqual(['Météo Weather']);
  expect(await titles("') & !:*\\")).toEqual([]);
});

test('a later pass fetches only changes, and honours deletions and new versions', async () => {
  registry.publish(nameOf(11_000), {}, { status: 'deleted' });
  registry.publish(nameOf(12_000), {}, { status: 'deleted', isLatest: false });
  registry.publish(nameOf(13_000), {}, { status: 'deleted', isLatest: false });
  registry.publish(nameOf(13_000), { version: '0.9.0', title: 'Rolled back' });
  registry.publish(nameOf(14_000), { version: '0.1.0' }, { status: 'deleted', isLatest: false });
  registry.publish(nameOf(15_000), {}, { isLatest: false });
  registry.publish(nameOf(15_000), { version: '2.0.0', title: 'Renamed' });
  registry.requests.length = 0;
  expect(await sync()).toMatchObject({ count: COUNT });
  expect(registry.requests).toHaveLength(1);
  const found = await Promise.all([11, 12, 13, 14, 15].map((thousand) => titles(`p${thousand}000`)));
  expect(found).toEqual([[], [], ['Rolled back'], ['Service 14000'], ['Renamed']]);
});

test("a dead worker's pass is taken over at its cursor, once its lock has run out", async () => {
  const cursor = lateCursor;
  registry.requests.length = 0;
  await world.sql(
    `UPDATE directory_mirror SET lock_id = gen_random_uuid(), due_at = now(), pass_started_at = now(),
     pass_since = now() - interval '1 year', cursor = $1`,
    [cursor],
  );
  expect(await sync()).toMatchObject({ state: 'ready', count: COUNT });
  expect(registry.requests[0].get('cursor')).toBe(cursor);
});

test('the weekly full pass drops what vanished without a deletion', async () => {
  registry.records = generated.slice(0, 150);
  await world.sql(`UPDATE directory_mirror SET rebuilt_at = now() - interval '8 days'`);
  expect(await sync()).toMatchObject({ state: 'ready', count: 150 });
});
