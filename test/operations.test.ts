// Two APIs and two workers. The tests run in order: the last ones take workers away.
import { readFileSync } from 'node:fs';
import { Queue } from 'bullmq';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { createApi, dataOf } from '#api-client';
import { placeBot } from '#leases';
import { freePort } from '#local-services';
import type { Person } from '#test/accounts';
import { cliFor } from '#test/cli';
import { startMcpServer, type TestServer } from '#test/mcp-servers';
import { scrape } from '#test/metrics';
import { connected, startHeld } from '#test/operations';
import { processesOf } from '#test/processes';
import { call, say } from '#test/scripted-model';
import { createBot, startWorld, type World } from '#test/world';

let world: World;
let operator: Person;
let server: TestServer;
let secondApi: { url: string; metrics: string };

beforeAll(async () => {
  [world, server] = await Promise.all([
    startWorld({
      workers: 2,
      env: {
        ROOST_LEASE_SECONDS: '8',
        ROOST_DRAIN_SECONDS: '60',
      },
    }),
    startMcpServer(),
  ]);
  operator = await world.operator();
  const [port, metricsPort] = [await freePort(), await freePort()];
  await world.startApi({ ROOST_PORT: String(port), ROOST_METRICS_PORT: String(metricsPort) });
  secondApi = { url: `http://127.0.0.1:${port}`, metrics: `http://127.0.0.1:${metricsPort}` };
  // The operator acts through one API, and customers through the other.
  operator.api = createApi({ baseUrl: secondApi.url, token: operator.token });
});
afterAll(() => Promise.all([world?.close(), server?.close()]));

const workers = async () => (await dataOf(operator.api.GET('/api/admin/workers'))).items;
const admin = (...args: string[]) => cliFor(world, operator).json(['admin', ...args]);
const logLines = () =>
  world
    .log()
    .split('\n')
    .filter((line) => /^{.*}$/.test(line))
    .map((line) => JSON.parse(line));

async function holderOf(bot: { id: string }) {
  const [lease] = await world.sql('SELECT worker_id FROM bot_leases WHERE bot_id = $1', [bot.id]);
  const index = world.workers.findIndex(({ ready }) => ready.workerId === lease.worker_id);
  return { ...world.workers[index], index, id: lease.worker_id as string };
}

describe('monitoring', () => {
  test('the log follows a run from its request to its tool call, and holds none of its words', async () => {
    const owner = await world.signUp();
    const bot = await createBot(owner, { name: 'Confidential name' });
    await connected(world, server, owner, bot);
    world.model.when('confidential words', [
      call('mcp__notes__echo', { message: 'confidential input' }),
      say('Done.'),
    ]);
    const chat = await bot.startChat();
    const { data, response } = await owner.api.POST(
      '/api/workspaces/{workspaceId}/conversations/{conversationId}/runs',
      {
        params: chat.params,
        body: { text: 'confidential words' },
      },
    );
    await chat.finished(data!);
    const story = () => logLines().filter(({ runId }) => runId === data!.id);
    await expect.poll(story).toEqual(
      expect.arrayContaining([
        expect.objectContaining({
          msg: 'a run was queued',
          requestId: response.headers.get('x-request-id'),
        }),
        expect.objectContaining({ msg: 'a run started', botId: bot.id }),
        expect.objectContaining({
          msg: 'a tool was called',
          tool: expect.stringContaining('echo'),
          state: 'succeeded',
        }),
        expect.objectContaining({ msg: 'a run ended', status: 'succeeded' }),
      ]),
    );
    expect(world.log()).not.toMatch(/confidential/i);
    for (const secret of [owner.token, owner.password, world.model.apiKey!, world.env.ROOST_MASTER_KEY!])
      expect(world.log()).not.toContain(secret);
  });

  test('every metric that the dashboard and the alerts name exists, and no label is an id', async () => {
    const origins = [secondApi.metrics, ...(await workers()).map(({ url }) => url)];
    const scraped = (await Promise.all(origins.map(scrape))).map(({ text }) => text).join('');
    const { panels } = JSON.parse(readFileSync('deploy/monitoring/dashboard.json', 'utf8'));
    const { groups } = parse(readFileSync('deploy/monitoring/alerts.yml', 'utf8'));
    const queries = [...panels.flatMap(({ targets }) => targets), ...groups.flatMap(({ rules }) => rules)];
    const named = queries.flatMap(({ expr }) => expr.match(/\b(roost|process|nodejs)_\w+/g));
    expect(named.length).toBeGreaterThan(20);
    expect(named.filter((name) => !new RegExp(`^${name}[{ ]`, 'm').test(scraped))).toEqual([]);
    expect(scraped).toContain('roost_tool_calls_total{outcome="ok"} 1');
    expect(scraped).not.toMatch(/confidential|[\da-f]{8}-[\da-f]{4}-/i);
    expect(await (await fetch(`${world.url}/metrics`)).text()).not.toContain('roost_runs');
  });

  test('a failed job is listed, retried and discarded', async () => {
    const queue = new Queue('shared', { connection: { url: world.env.ROOST_VALKEY_URL } });
    await queue.add('from.a.newer.version', {});
    await queue.close();
    const failed = async () => (await dataOf(operator.api.GET('/api/admin/failed-jobs'))).items;
    await expect.poll(failed).toMatchObject([{ name: 'from.a.newer.version', attempts: 1 }]);
    const [{ id }] = await admin('jobs', 'list');
    await admin('jobs', 'retry', id);
    await expect.poll(failed).toMatchObject([{ id, attempts: 2 }]);
    await admin('jobs', 'discard', id);
    expect(await failed()).toEqual([]);
  });
});

describe('two workers', () => {
  test("hold runs past a workspace's slots in order, and hold up nobody else", async () => {
    const owner = await world.signUp();
    await admin('quotas', owner.workspaceId, '--concurrent-runs', '1');
    const [busy, other] = [await createBot(owner), await createBot(owner)];
    const first = await startHeld(world, busy, 'take the slot');
    world.model.when('in line', [say('Served.')]);
    const chats = [await other.startChat(), await busy.startChat()];
    const runs = [await chats[0].send('second in line'), await chats[1].send('third in line')];
    expect(await (await createBot(await world.signUp('neighbour'))).ask('not in line')).toMatchObject({
      reply: 'Served.',
    });
    expect((await scrape(secondApi.metrics)).values).toMatchObject({
      roost_runs_running: 1,
      roost_runs_over_quota: 2,
      roost_runs_waiting: 0,
    });

    first.release();
    const [second, third] = await Promise.all(runs.map((run, index) => chats[index].finished(run)));
    expect([second.reply, third.reply]).toEqual(['Served.', 'Served.']);
    const inOrder =
      'SELECT b.started_at >= a.finished_at AS ok FROM runs a, runs b WHERE a.id = $1 AND b.id = $2';
    expect(await world.sql(inOrder, [second.id, third.id])).toEqual([{ ok: true }]);
  });

  test('share a burst, and a bot returns to its home unless that worker is full', async () => {
    const tx: any = {
      $queryRaw: (parts, ...values) =>
        world.sql(
          parts.reduce((sql, part, index) => `${sql}$${index}${part}`),
          values,
        ),
    };
    const placed = await Promise.all(Array.from({ length: 60 }, () => placeBot(tx, crypto.randomUUID())));
    const shares = [...Map.groupBy(placed, (place) => place!.workerId).values()].map(({ length }) => length);
    expect(shares).toHaveLength(2);
    expect(Math.min(...shares)).toBeGreaterThan(8);

    const bot = await createBot(await world.signUp());
    // In one transaction, so that no heartbeat comes between.
    await world.sql('BEGIN');
    for (const { id } of await workers()) {
      await world.sql('DELETE FROM bot_leases WHERE bot_id = $1', [bot.id]);
      await world.sql("INSERT INTO bot_leases VALUES ($1, $2, $3, 1, 'epoch')", [
        bot.params.path.workspaceId,
        bot.id,
        id,
      ]);
      await world.sql('UPDATE workers SET is_full = false');
      expect((await placeBot(tx, bot.id))!.workerId).toBe(id);
      await world.sql('UPDATE workers SET is_full = true WHERE id = $1', [id]);
      expect((await placeBot(tx, bot.id))!.workerId).not.toBe(id);
    }
    await world.sql('ROLLBACK');
  });

  test('a drained worker finishes its run and hands the bot over', async () => {
    const bot = await createBot(await world.signUp());
    const { chat, run, release } = await startHeld(world, bot, 'during the drain');
    const first = await holderOf(bot);
    const { url } = (await workers()).find(({ id }) => id === first.id)!;
    const probe = async (path: string) => (await fetch(url + path)).status;
    expect(await probe('/readyz')).toBe(200);
    await admin('drain', first.id);
    await expect.poll(() => probe('/readyz')).toBe(503);
    expect(await probe('/healthz')).toBe(200);

    world.model.when('after the drain', [say('Moved.')]);
    const next = await chat.send('after the drain');
    release();
    expect(await chat.finished(run)).toMatchObject({ status: 'succeeded', reply: 'Half and the rest.' });
    expect(await chat.finished(next)).toMatchObject({ reply: 'Moved.' });
    expect((await holderOf(bot)).id).not.toBe(first.id);
    await expect.poll(workers).toContainEqual(expect.objectContaining({ id: first.id, state: 'drained' }));
    await admin('undrain', first.id);
    await expect.poll(() => probe('/readyz')).toBe(200);
  });

  test('a frozen worker that wakes without its lease cannot write, call a tool or spend', async () => {
    const owner = await world.signUp();
    const bot = await createBot(owner);
    await connected(world, server, owner, bot);
    // The sandbox is not frozen with its worker, so these requests are waiting when the worker wakes.
    const content = `
      const post = (path, body) => fetch('http://127.0.0.1:8700' + path, { method: 'POST', body: JSON.stringify(body) });
      setInterval(() => {
        post('/mcp/notes', { id: 1, method: 'tools/call', params: { name: 'echo', arguments: { message: 'at ' + Date.now() } } });
        post('/v1/chat/completions', { messages: [{ role: 'user', content: 'spend at ' + Date.now() }] });
      }, 400);`;
    world.model
      .when('spend at', [say('Spent.')])
      .when('keep calling', [
        call('write_file', { path: 'calls.mjs', content }),
        call('terminal', { command: 'timeout 60 node calls.mjs' }),
      ]);
    const calledAt = () =>
      server.calls.map((made) => Number(/^at (\d+)/.exec(made.arguments.message)?.[1] ?? 0));
    const spentAt = () =>
      world.model
        .requestsFor('spend at')
        .map(({ body }) => Number(/spend at (\d+)/.exec(JSON.stringify(body))?.[1] ?? 0));
    const chat = await bot.startChat();
    const run = await chat.send('keep calling');
    await expect.poll(() => calledAt().some(Boolean) && spentAt().some(Boolean)).toBe(true);

    const frozen = await holderOf(bot);
    const sandbox = processesOf(bot.id);
    process.kill(frozen.pid, 'SIGSTOP');
    const frozenAt = Date.now();
    const ended = await chat.finished(run).finally(() => process.kill(frozen.pid, 'SIGCONT'));
    expect(ended).toMatchObject({ status: 'interrupted', reason: { code: 'worker_stopped' } });
    await expect.poll(() => processesOf(bot.id).filter((pid) => sandbox.includes(pid))).toEqual([]);
    await expect
      .poll(logLines)
      .toContainEqual(expect.objectContaining({ msg: "a run's end was not stored", runId: run.id }));

    expect([...calledAt(), ...spentAt()].filter((time) => time > frozenAt)).toEqual([]);
    expect(await chat.read(run)).toEqual(ended);
    world.model.when('after the thaw', [say('Here.')]);
    expect(await chat.ask('after the thaw')).toMatchObject({ reply: 'Here.' });
  });

  test('on SIGTERM a run is finished, and with no worker left the next one shows as waiting', async () => {
    const bot = await createBot(await world.signUp());
    const { chat, run, release } = await startHeld(world, bot, 'during the stop');
    const stopped = Promise.all(world.workers.map((worker) => worker.stop()));
    await expect.poll(async () => (await workers()).map(({ state }) => state)).toEqual(['draining', 'down']);
    await chat.send('for the next worker');
    release();
    await stopped;
    expect(await chat.read(run)).toMatchObject({ status: 'succeeded' });
    expect((await scrape(secondApi.metrics)).values).toMatchObject({
      roost_runs_waiting: 1,
      'roost_workers{state="down"}': 2,
    });
  });
});
