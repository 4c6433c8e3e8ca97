// Two APIs and two workers. The tests run in order: the last ones take workers away.
import { readFileSync } from 'node:fs';
import { Queue } from 'bullmq';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { createApi, dataOf } from '#api-client';
import type { QuotaChange } from '#contracts/quotas';
import { placeBot } from '#leases';
import { freePort } from '#local-services';
import type { Person } from '#test/accounts';
import { cliFor } from '#test/cli';
import { allowHosts, connect, grant } from '#test/connections';
import { startMcpServer, type TestServer } from '#test/mcp-servers';
import { scrape } from '#test/metrics';
import { processesOf } from '#test/processes';
import { call, hold, say } from '#test/scripted-model';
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
        ROOST_SANDBOX_MEMORY_MEGABYTES: '250',
        ROOST_SANDBOX_PROCESSES: '80',
        ROOST_SANDBOX_DISK_MEGABYTES: '40',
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

const inWorkspace = ({ workspaceId }: Person) => ({ path: { workspaceId } });
const setQuotas = (person: Person, body: QuotaChange) =>
  operator.api.PATCH('/api/admin/workspaces/{workspaceId}/quotas', { params: inWorkspace(person), body });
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

/** A run that has reached the model and waits there. */
async function startHeld(bot, marker: string, ...after) {
  const paused = hold('Half', ' and the rest.');
  world.model.when(marker, [paused, ...after]);
  const chat = await bot.startChat();
  const run = await chat.send(marker);
  await paused.reached;
  return { chat, run, release: () => paused.release() };
}

async function connected(owner: Person, bot, name = 'notes') {
  await allowHosts(world, owner, server.url);
  const connection = await connect(owner, { name, server: { url: server.url } });
  await grant(owner, connection, bot);
  return connection;
}

describe('monitoring', () => {
  test('the log follows a run from its request to its tool call, and holds none of its words', async () => {
    const owner = await world.signUp();
    const bot = await createBot(owner, { name: 'Confidential name' });
    await connected(owner, bot);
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
    await expect
      .poll(story)
      .toEqual(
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

// Each stops by itself: at 254 processes, 400 MB of memory and 120 MB of disk.
const RUNAWAYS = {
  processes_limit:
    'split() { if [ $1 -gt 0 ]; then split $(($1 - 1)) & split $(($1 - 1)) & fi; read -t 30 <> <(:); }\nsplit 6',
  memory_limit: `python -c 'import time; held = [b"x" * 20_000_000 for _ in range(20)]; time.sleep(30)'`,
  disk_limit: 'for n in $(seq 24); do head -c 5M /dev/zero >filler-$n; sleep 0.05; done; sleep 30',
};

test('a fork bomb, a memory hog and a disk filler each end their own run, while a neighbour keeps chatting', async () => {
  const owner = await world.signUp();
  const neighbour = await (await createBot(await world.signUp('neighbour'))).startChat();
  world.model.when('still there', [say('Yes.')]);
  const ends = Object.entries(RUNAWAYS).map(async ([code, content]) => {
    world.model.when(`reach ${code}`, [
      call('write_file', { path: 'job.sh', content }),
      call('terminal', { command: 'bash job.sh' }),
      say('Unharmed.'),
    ]);
    const bot = await createBot(owner);
    const run = await bot.ask(`reach ${code}`);
    expect(run).toMatchObject({
      status: 'failed',
      reason: { code, message: expect.stringContaining('more than') },
    });
    await expect.poll(() => processesOf(bot.id)).toEqual([]);
  });
  expect(await neighbour.ask('still there?')).toMatchObject({ reply: 'Yes.' });
  await Promise.all(ends);
  expect(await neighbour.ask('and still there?')).toMatchObject({ reply: 'Yes.' });
});

describe('quotas', () => {
  test('refuse with the limit, also when requests race, until the operator lifts them', async () => {
    const owner = await world.signUp();
    await admin(
      'quotas',
      owner.workspaceId,
      '--bots',
      '2',
      '--connections',
      '1',
      '--messages-per-minute',
      '1',
      '--storage-megabytes',
      '1',
    );
    const made = await Promise.allSettled([1, 2, 3, 4].map(() => createBot(owner)));
    const [bot, ...others] = made.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
    expect(others).toHaveLength(1);
    await connected(owner, others[0]);
    await expect(connected(owner, bot, 'more')).rejects.toMatchObject({
      code: 'quota_reached',
      message: expect.stringContaining('connections, which is 1'),
    });

    const chat = await bot.startChat();
    const upload = await fetch(
      `${world.url}/api/workspaces/${owner.workspaceId}/conversations/${chat.id}/attachments?name=large.bin`,
      {
        method: 'POST',
        headers: { authorization: `Bearer ${owner.token}`, 'content-type': 'application/octet-stream' },
        body: Buffer.alloc(2 ** 21),
      },
    );
    expect(await upload.json()).toMatchObject({
      code: 'quota_reached',
      message: expect.stringContaining('1 MB'),
    });
    await chat.stop(await chat.send('first'));
    await expect(chat.send('second')).rejects.toMatchObject({ code: 'too_many_messages' });
    await setQuotas(owner, { bots: null });
    await createBot(owner);
  });

  test("runs past a workspace's slots wait in order, on whichever worker, and hold up nobody else", async () => {
    const owner = await world.signUp();
    await setQuotas(owner, { concurrentRuns: 1 });
    const [busy, other] = [await createBot(owner), await createBot(owner)];
    const first = await startHeld(busy, 'take the slot');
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

  test('one person makes only a few workspaces, since each has an allowance', async () => {
    const { api } = await world.signUp();
    const make = () => api.POST('/api/workspaces', { body: { name: 'Another' } });
    await make().then(make);
    await expect(make()).rejects.toMatchObject({ code: 'workspace_quota_reached' });
  });
});

describe('the operator', () => {
  test('suspends a workspace, which ends its runs and sandboxes until it is resumed', async () => {
    const owner = await world.signUp();
    const bot = await createBot(owner);
    const { chat, run } = await startHeld(bot, 'before the suspension');
    const queued = await chat.send('behind it');
    expect(await admin('suspend', owner.workspaceId)).toMatchObject({ suspended: true, bots: 1, members: 1 });
    await expect(chat.send('refused')).rejects.toMatchObject({ code: 'workspace_suspended' });
    await expect
      .poll(() => world.sql('SELECT FROM runs WHERE bot_id = $1 AND finished_at IS NULL', [bot.id]))
      .toEqual([]);
    await expect.poll(() => processesOf(bot.id)).toEqual([]);

    await admin('resume', owner.workspaceId);
    for (const ended of [run, queued]) {
      expect(await chat.read(ended)).toMatchObject({
        status: 'cancelled',
        reason: { code: 'workspace_suspended' },
      });
    }
    world.model.when('after it', [say('Back.')]);
    expect(await chat.ask('after it')).toMatchObject({ reply: 'Back.' });
  });

  test('deactivates a person, which ends their tokens, their bots and what they lent to others', async () => {
    const colleague = await world.signUp('colleague');
    const leaver = await world.addColleague(colleague, 'leaver');
    const [theirs, shared] = [await createBot(leaver), await createBot(colleague)];
    const share = (from: Person, bot, to: Person) =>
      from.api.PUT('/api/workspaces/{workspaceId}/bots/{botId}/shares/{userId}', {
        params: { path: { ...bot.params.path, userId: to.id } },
      });
    await Promise.all([share(colleague, shared, leaver), share(leaver, theirs, colleague)]);
    await connected(leaver, shared);
    world.model.when('use the loan', [call('mcp__notes__echo', { message: 'lent' }), say('Tried.')]);
    const lent = () => server.calls.filter((made) => made.arguments.message === 'lent');
    await shared.ask('use the loan');
    expect(lent()).toHaveLength(1);
    const { run } = await startHeld(theirs, 'last day');

    expect(await admin('deactivate', leaver.email)).toMatchObject({ deactivated: true });
    await expect(leaver.api.GET('/api/me')).rejects.toMatchObject({ code: 'unauthenticated' });
    await expect
      .poll(() => world.sql("SELECT reason->>'code' AS code FROM runs WHERE id = $1", [run.id]))
      .toEqual([{ code: 'owner_deactivated' }]);
    await expect.poll(() => processesOf(theirs.id)).toEqual([]);
    await expect((await theirs.startChat(colleague)).send('anyone?')).rejects.toMatchObject({
      code: 'owner_deactivated',
    });
    await shared.ask('use the loan again');
    expect(lent()).toHaveLength(1);

    await admin('reactivate', leaver.email);
    await expect(leaver.api.GET('/api/me')).rejects.toMatchObject({ code: 'unauthenticated' });
  });

  test('cannot remove the last operator', async () => {
    const change = operator.api.PATCH('/api/admin/people/{userId}', {
      params: { path: { userId: operator.id } },
      body: { isOperator: false },
    });
    await expect(change).rejects.toMatchObject({ code: 'last_operator' });
  });
});

describe('two workers', () => {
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
    const { chat, run, release } = await startHeld(bot, 'during the drain');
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
    await connected(owner, bot);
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
    const { chat, run, release } = await startHeld(bot, 'during the stop');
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
