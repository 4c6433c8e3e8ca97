import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Person } from '#test/accounts';
import { homeOf } from '#test/homes';
import { createBot, startWorld, type World } from '#test/world';

let world: World;
let owner: Person;
/** The one worker that is running. */
let worker = 0;

beforeAll(async () => {
  world = await startWorld({
    env: { ROOST_HOME_MEGABYTES: '20', ROOST_LEASE_SECONDS: '600', ROOST_RESTORE_WAIT_SECONDS: '0' },
  });
  owner = await world.signUp();
});
afterAll(() => world?.close());

async function newBot(person = owner) {
  const bot = await createBot(person);
  const packFolder = join(world.folder, 'objects/homes', bot.id);
  const asleep = async () => {
    await bot.sleep();
    await expect.poll(async () => (await bot.show()).awake).toBe(false);
  };
  return {
    bot,
    home: homeOf(world, person, bot),
    asleep,
    packFolder,
    packs: () => readdirSync(packFolder),
    copy: (index = worker) => join(world.workerFolder(index), 'homes', bot.id),
  };
}

test('the bot spoils its memory, its other conversation hears of it, and undo restores it', async () => {
  const { bot, home } = await newBot();
  await home.remember('The owner drinks green tea.\r\n');
  const [first, second] = [await bot.startChat(), await bot.startChat()];
  expect((await home.nextRequest(second)).system).toContain('green tea');

  const spoiling = {
    action: 'replace',
    target: 'memory',
    old_text: 'green tea',
    content: 'The owner drinks mud.',
  };
  const run = await home.use('memory', spoiling, first);
  expect((await home.nextRequest(second)).system).toContain('drinks mud');
  const [change, edit] = await home.changes('memory');
  expect(change).toMatchObject({
    summary: null,
    runs: expect.arrayContaining([expect.objectContaining({ id: run.id })]),
  });
  expect(edit).toMatchObject({ summary: 'Edited the memory', runs: [] });
  expect((await home.diff(change))[0].patch).toContain(
    '-The owner drinks green tea.\n+The owner drinks mud.',
  );

  await home.undo(change);
  const { system } = await home.nextRequest(second);
  expect(system).toContain('green tea');
  expect(system).not.toContain('drinks mud');
  await expect(home.undo(change)).rejects.toMatchObject({ code: 'already_undone' });
});

test("what the bot learns leaves its background process running, but its owner's undo does not wait", async () => {
  const { bot, home } = await newBot();
  const chat = await bot.startChat();
  await home.use('terminal', { command: 'sleep 3000', background: true }, chat);
  await home.use('memory', { action: 'add', target: 'memory', content: 'The owner drinks mud.' }, chat);
  const processes = async () =>
    (await home.use('terminal', { command: 'cat /proc/[0-9]*/comm' }, chat)).tools[0].output;
  expect(await processes()).toContain('sleep');
  await home.undo((await home.changes('memory'))[0]);
  expect(await processes()).not.toContain('sleep');
});

test('neither an undo nor a stale edit overwrites a later change unasked', async () => {
  const { home } = await newBot();
  const { revision } = await home.remember('one');
  await home.remember('two', { revision });
  await expect(home.remember('lost', { revision })).rejects.toMatchObject({ code: 'memory_changed' });
  await home.remember('three');
  const [, toTwo] = await home.changes();
  await expect(home.undo(toTwo)).rejects.toMatchObject({
    code: 'changed_since',
    message: expect.stringContaining('MEMORY.md'),
  });
  await home.undo(toTwo, true);
  expect((await home.memory()).text).toBe('one');
});

test('a whole bot goes back to an earlier point with its turns, and that can be undone', async () => {
  const { bot, home } = await newBot();
  const chat = await bot.startChat();
  await home.upload('work/plan.txt', 'first');
  await chat.ask('Said before');
  await home.upload('work/plan.txt', 'second');
  const [point] = await home.changes();
  await home.remember('Learnt later');
  await chat.ask('Said after');

  await home.restoreBefore(point);
  expect(await home.read('work/plan.txt')).toBe('first');
  const request = await home.nextRequest(chat);
  expect(request.system).not.toContain('Learnt later');
  // Hermes's own history has the first turn, and Roost retells the second.
  expect(JSON.stringify(request.body.messages.slice(1, -1))).toContain('Said before');
  expect(request.user).toContain('Said after');
  expect(request.user).not.toContain('Said before');

  await home.undo((await home.changes('everything'))[0]);
  expect([await home.read('work/plan.txt'), (await home.memory()).text]).toEqual(['second', 'Learnt later']);
});

test('files go in and out unchanged, and a page is never served as one', async () => {
  const { home, packFolder, packs } = await newBot();
  const bytes = new Uint8Array(randomBytes(3_000_000));
  await home.upload('work/ünï code/data.bin', bytes);
  await home.upload('work/page.html', '<script>findable()</script>');
  expect(Buffer.from(await (await home.download('work/ünï code/data.bin')).bytes()).equals(bytes)).toBe(true);
  expect((await home.list('work')).map(({ name }) => name)).toEqual(['ünï code', 'page.html']);
  expect((await home.preview('work/ünï code/data.bin')).text).toBeNull();
  expect((await home.preview('work/page.html')).text).toContain('<script>');
  const page = await home.download('work/page.html');
  expect(Object.fromEntries(page.headers)).toMatchObject({
    'content-type': 'application/octet-stream',
    'content-disposition': expect.stringContaining('attachment'),
    'content-security-policy': expect.stringContaining('sandbox'),
  });
  await page.text();
  const stored = Buffer.concat(packs().map((pack) => readFileSync(join(packFolder, pack))));
  expect([stored.includes('findable'), stored.includes(bytes.subarray(0, 32))]).toEqual([false, false]);

  await expect(home.upload('work/huge', new Uint8Array(30e6))).rejects.toMatchObject({ code: 'home_full' });
  await expect(home.upload('.hermes/config.yaml', 'x')).rejects.toMatchObject({ code: 'file_managed' });
});

test('links, pipes and a sparse file in a home reach nothing and exhaust nothing', async () => {
  const { bot, home, asleep, copy } = await newBot();
  const outside = join(world.folder, 'outside.txt');
  writeFileSync(outside, 'not for the bot');
  await home.shell(
    `ln -s ${outside} file; ln -s ${world.folder} folder; mkfifo pipe; ln -s ${outside} x.db-wal`,
  );
  for (const path of ['work/file', 'work/folder/outside.txt', 'work/pipe', '../../../outside.txt', outside]) {
    await expect(home.read(path), path).rejects.toMatchObject({ kind: 'invalid' });
  }
  await expect(home.upload('work/folder/outside.txt', 'x')).rejects.toMatchObject({ kind: 'invalid' });
  expect(JSON.stringify(await home.diff((await home.changes())[0]))).not.toContain('not for the bot');
  await asleep();
  rmSync(copy(), { recursive: true });
  expect(await home.shell('readlink file')).toContain(outside);
  expect(readFileSync(outside, 'utf8')).toBe('not for the bot');

  await home.shell('truncate -s 1T sparse');
  await expect.poll(async () => (await home.storage()).problem).toContain('may keep 20 MB');
  expect((await bot.ask('Hello')).reason).toMatchObject({ code: 'home_full' });
  await home.remove('work/sparse');
  expect((await bot.ask('Hello')).status).toBe('succeeded');
});

test('a home that is over its quota is put right by undo or restore, with nothing deleted first', async () => {
  const { bot, home } = await newBot();
  for (const putRight of [home.undo, home.restoreBefore]) {
    await home.shell('head -c 25M /dev/zero >large');
    await expect.poll(async () => (await home.storage()).problem).toContain('may keep 20 MB');
    expect((await bot.ask('Hello')).reason).toMatchObject({
      code: 'home_full',
      fix: expect.stringContaining('undo'),
    });
    const [filling] = await home.changes();
    expect(filling.files).toMatchObject([{ path: 'work/large', change: 'added' }]);
    await putRight(filling);
    expect((await home.storage()).problem).toBeNull();
  }
  expect((await bot.ask('Hello')).status).toBe('succeeded');
});

test("a deleted conversation leaves Hermes's own history, and a restore does not bring it back", async () => {
  const { bot, home, asleep, copy } = await newBot();
  const [secret, kept] = [await bot.startChat(), await bot.startChat()];
  await secret.ask('The marmot is called Quillon.');
  await kept.ask('The marmot is fed on Sundays.');
  await home.upload('work/later.txt', 'A change after both.');
  await asleep();
  const found = async () => (await home.use('session_search', { query: 'marmot' })).reply;
  const history = () =>
    ['state.db', 'state.db-wal']
      .map((name) => join(copy(), '.hermes', name))
      .filter(existsSync)
      .map((file) => readFileSync(file, 'latin1'))
      .join();
  expect(history()).toContain('called Quillon');

  await owner.api.DELETE('/api/workspaces/{workspaceId}/conversations/{conversationId}', {
    params: secret.params,
  });
  expect(history()).not.toContain('called Quillon');
  await home.restoreBefore((await home.changes())[0]);
  expect(history()).not.toContain('called Quillon');
  // A deletion that reached no worker is made up for before the next turn.
  const third = await bot.startChat();
  await third.ask('The marmot is called Quillon, as I said.');
  await asleep();
  await world.sql(
    `WITH gone AS (DELETE FROM conversations WHERE id = $1 RETURNING id, workspace_id, bot_id)
     INSERT INTO deleted_conversations SELECT * FROM gone`,
    [third.id],
  );
  expect(await found()).toSatisfy((reply: string) => reply.includes('Sundays') && !reply.includes('Quillon'));
});

test('a bot whose store is out of reach does not start empty', async () => {
  const { home, asleep, copy, packFolder, bot } = await newBot();
  await home.remember('Worth keeping');
  await asleep();
  rmSync(copy(), { recursive: true });
  renameSync(packFolder, `${packFolder}-away`);
  await expect(home.memory()).rejects.toMatchObject({ code: 'store_unavailable' });
  expect((await bot.ask('Hello')).reason).toMatchObject({ code: 'store_unavailable' });
  renameSync(`${packFolder}-away`, packFolder);
  expect((await home.memory()).text).toBe('Worth keeping');
});

test('a copy that is erased while its bot is awake never becomes the snapshot', async () => {
  const { bot, home, copy } = await newBot();
  await home.remember('Worth keeping');
  await bot.ask('Hello');
  await home.changes();
  rmSync(copy(), { recursive: true });
  await home.changes();
  expect((await home.nextRequest()).system).toContain('Worth keeping');
});

test('a lease that has been taken over cannot publish', async () => {
  const { bot, home, copy } = await newBot();
  await bot.ask('Hello');
  await home.changes();
  const pointer = () => world.sql('SELECT snapshot, generation FROM bot_homes WHERE bot_id = $1', [bot.id]);
  const before = await pointer();
  writeFileSync(join(copy(), 'work/late.txt'), 'from the old holder');
  await world.sql('UPDATE bot_leases SET fence = fence + 1 WHERE bot_id = $1', [bot.id]);
  await expect(home.remove('work/late.txt')).rejects.toMatchObject({ code: 'worker_lost' });
  expect(await pointer()).toEqual(before);
});

test('deleting a bot or a workspace removes its snapshots', async () => {
  const admin = await world.signUp('admin');
  const colleague = await world.addColleague(admin);
  const [own, theirs] = [await newBot(admin), await newBot(colleague)];
  await Promise.all([own.home.remember('a'), theirs.home.remember('b')]);
  expect(own.packs()).not.toEqual([]);
  await admin.api.DELETE('/api/workspaces/{workspaceId}/bots/{botId}', { params: own.bot.params });
  expect([own.packs(), existsSync(own.copy())]).toEqual([[], false]);

  const { workspaceId } = admin;
  await admin.api.DELETE('/api/workspaces/{workspaceId}', { params: { path: { workspaceId } } });
  expect([theirs.packs(), existsSync(theirs.copy())]).toEqual([[], false]);
  expect(await world.sql('SELECT id FROM workspaces WHERE id = $1', [workspaceId])).toEqual([]);
});

describe('after a worker is killed', () => {
  let moved: Awaited<ReturnType<typeof newBot>>;

  test('a bot comes back on another worker with its files and every stored turn', async () => {
    moved = await newBot();
    const { bot, home } = moved;
    const chat = await bot.startChat();
    await chat.ask('The first turn');
    await home.shell(`printf '#!/bin/sh\\necho alive' >run; chmod +x run
      sqlite3 notes.db "PRAGMA journal_mode=wal; CREATE TABLE t (x); INSERT INTO t VALUES ('kept row')"`);
    await home.changes();
    await chat.ask('The last turn');
    await world.kill(world.workers[0]);
    await world.sql("UPDATE bot_leases SET expires_at = 'epoch'; UPDATE workers SET alive_until = 'epoch'");
    await world.startWorker((worker = 1));

    const { body } = await home.nextRequest(chat);
    expect(JSON.stringify(body.messages.slice(1, -1))).toContain('The first turn');
    expect(JSON.stringify(body.messages)).toContain('The last turn');
    expect(await home.shell('./run; sqlite3 notes.db "SELECT x FROM t"')).toMatch(/alive.*kept row/s);
    expect(world.log()).not.toContain('SQLite could not back up');
  });

  test('a restart keeps what was not saved, and old snapshots and stale copies go', async () => {
    const { home, copy, packs, bot, asleep } = await newBot();
    await home.upload('work/old.bin', new Uint8Array(randomBytes(1e6)));
    const [oldPack] = packs();
    await home.remove('work/old.bin');
    await home.upload('work/kept.txt', 'kept');
    await asleep();
    await world.kill(world.workers[1]);
    writeFileSync(join(copy(), 'work/unsaved.txt'), 'newer than the snapshot');
    // As if a later lease were in the middle of a snapshot.
    writeFileSync(join(world.folder, 'objects/homes', bot.id, '999-ahead'), 'x');
    await world.sql(
      "UPDATE home_changes SET created_at = now() - interval '31 days' WHERE bot_id = $1 AND summary LIKE '%old.bin'",
      [bot.id],
    );
    await world.sql('UPDATE bot_homes SET collect_after = now() WHERE bot_id = $1', [bot.id]);
    await world.startWorker(1);

    await expect.poll(packs).not.toContain(oldPack);
    expect(packs()).toContain('999-ahead');
    expect(await home.read('work/unsaved.txt')).toBe('newer than the snapshot');
    const edits = (await home.changes()).filter(({ summary }) => summary);
    expect(edits.map(({ summary }) => summary)).toEqual(['Uploaded work/kept.txt']);
    expect((await home.diff(edits[0]))[0].patch).toContain('+kept');

    expect(existsSync(moved.copy(0))).toBe(true);
    await world.startWorker(0);
    await expect.poll(() => existsSync(moved.copy(0))).toBe(false);
  });
});
