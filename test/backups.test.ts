import { randomBytes } from 'node:crypto';
import {
  cpSync,
  existsSync,
  globSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Readable, Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { createApi } from '#api-client';
import { backUp, restore, rotateKey } from '#backups';
import { migrate } from '#db';
import { freePort } from '#local-services';
import type { Person } from '#test/accounts';
import { cliFor } from '#test/cli';
import { createDatabase } from '#test/cluster';
import { allowHosts, connect } from '#test/connections';
import { homeOf } from '#test/homes';
import { startMcpServer, type TestServer } from '#test/mcp-servers';
import { roostUp } from '#test/up';
import { createBot, openChat, startWorld, type TestBot, type TestChat, type World } from '#test/world';
import { packagePath } from '#toolchain';
import { readArchive, writeArchive } from '../libs/backups/archive.ts';

const passphrase = 'a long planted passphrase';
const quickly = { passphrase, workFactor: 4 };
const TOKEN = 'planted-office-token';
const newKey = () => randomBytes(32).toString('base64');

let world: World;
let server: TestServer;
let owner: Person;
let bot: TestBot;
let chat: TestChat;
let backup: Buffer;

async function take(env = world.env) {
  const output = new PassThrough();
  return (await Promise.all([buffer(output), backUp(env, output, quickly)]))[0];
}

async function emptyInstallation() {
  const database = await createDatabase();
  const { url, admin } = database;
  onTestFinished(() => database.drop());
  const objects = join(world.folder, `objects-${randomBytes(4).toString('hex')}`);
  const env = {
    ...world.env,
    ROOST_DATABASE_URL: url,
    ROOST_OBJECT_DIR: objects,
    ROOST_MASTER_KEY: newKey(),
  };
  const sql = async (text: string) => (await admin.query(text)).rows;
  return {
    env,
    sql,
    objects: () =>
      globSync('**/*', { cwd: objects }).filter((name) => statSync(join(objects, name)).isFile()),
    restore: (file: Buffer, words = passphrase) => restore(env, Readable.from([file]), words),
  };
}

async function withManifest(change: object) {
  const output = new PassThrough();
  async function* changed() {
    for await (const entry of readArchive(Readable.from([backup]), passphrase)) {
      if (entry.name !== 'manifest.json') yield entry;
      else
        yield {
          ...entry,
          content: Buffer.from(JSON.stringify({ ...JSON.parse(String(entry.content)), ...change })),
        };
    }
  }
  return (await Promise.all([buffer(output), writeArchive(changed(), output, quickly)]))[0];
}

async function setUp() {
  [world, server] = await Promise.all([startWorld(), startMcpServer({ token: TOKEN })]);
  owner = await world.signUp();
  await allowHosts(world, owner, server.url);
  bot = await createBot(owner);
  await connect(owner, {
    name: 'office',
    server: { url: server.url, token: TOKEN },
    botIds: [bot.id],
  });
  chat = await bot.startChat();
  await chat.ask('Tabs\t, lines\n\\.\n, backslashes \\N and 鳥 survive');
  const home = homeOf(world, owner, bot);
  await home.remember('The owner keeps bees.');
  await home.upload('work/noise.bin', new Uint8Array(randomBytes(300_000)));
  await bot.sleep();
  backup = await take();
}

// It polls, which `beforeAll` may not.
let ready: Promise<void> | undefined;
beforeEach(() => (ready ??= setUp()));
afterAll(() => Promise.all([world.close(), server.close()]));

test('a backup restored into a new data folder gives the same conversations, memories and connections, also after a key rotation', async () => {
  const cli = cliFor(world);
  const env = { ROOST_BACKUP_PASSPHRASE: passphrase };
  const data = join(world.folder, 'data');
  const file = join(world.folder, 'first.backup');
  writeFileSync(file, backup);
  await cli.json(['admin', 'restore', file, '--data', data], { env });

  const modelSettings = Object.entries(world.env).filter(([name]) =>
    /^ROOST_(MODEL|CHROMIUM|SSH_PORT)/.test(name),
  );
  const up = await roostUp(world.folder, await freePort(), Object.fromEntries(modelSettings) as never);
  onTestFinished(() => up.interrupt().then(() => {}));
  const moved = { ...owner, api: createApi({ baseUrl: up.url, token: owner.token }) };
  const movedChat = openChat(moved, chat.id);
  const home = homeOf(world, moved, { params: bot.params, ask: movedChat.ask });
  expect(await movedChat.runs()).toEqual(await chat.runs());
  expect((await home.memory())!.text).toContain('The owner keeps bees.');

  const keyOf = () => JSON.parse(readFileSync(join(data, 'secrets.json'), 'utf8')).masterKey;
  const before = keyOf();
  // The old key is then taken away, so what follows works only if everything was resealed.
  expect((await cli.json(['admin', 'rotate-key', '--data', data])).resealed).toBeGreaterThanOrEqual(2);
  expect(keyOf()).not.toBe(before);
  const secrets = JSON.parse(readFileSync(join(data, 'secrets.json'), 'utf8'));
  writeFileSync(join(data, 'secrets.new'), JSON.stringify({ ...secrets, oldMasterKeys: [] }));
  renameSync(join(data, 'secrets.new'), join(data, 'secrets.json'));

  expect((await home.use('mcp__office__echo', { message: 'still connected' })).reply).toContain(
    'still connected',
  );
  expect(JSON.stringify(world.model.requests.at(-1)!.body.messages)).toMatch(/keeps bees.*鳥 survive/);

  const second = join(world.folder, 'second.backup');
  expect(await cli.json(['admin', 'backup', second, '--data', data], { env })).toMatchObject({
    missingHomes: [],
  });
  expect(statSync(second).mode & 0o777).toBe(0o600);
  expect((await cli.run(['admin', 'backup', second, '--data', data], { env })).stderr).toContain(
    'exists already',
  );
  expect((await cli.run(['admin', 'backup', `${second}2`, '--data', data])).stderr).toContain(
    'ROOST_BACKUP_PASSPHRASE',
  );
  expect((await cli.run(['admin', 'restore', second, '--data', data], { env })).stderr).toContain(
    'Another Roost is using',
  );
}, 480_000);

test('every table comes back whole, under the same policies and keys, and nothing that waited is done again', async () => {
  const [{ id }] = await world.sql('SELECT id FROM runs');
  await world.sql(
    `INSERT INTO attachments (id, workspace_id, conversation_id, name, mime_type, size, content)
     SELECT gen_random_uuid(), workspace_id, conversation_id, 'large', 'text/plain', 5000000, $1 FROM runs WHERE id = $2`,
    [randomBytes(5_000_000), id],
  );
  const target = await emptyInstallation();
  await migrate(target.env.ROOST_DATABASE_URL);
  await target.restore(await take());

  const changing = ['workers', 'migrations'];
  const tables = await world.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
  for (const { tablename } of tables.filter(({ tablename }) => !changing.includes(tablename))) {
    const count = `SELECT count(*) FROM ${tablename}`;
    expect(await target.sql(count), tablename).toEqual(await world.sql(count));
  }
  for (const query of [
    'SELECT md5(content) FROM attachments',
    'SELECT tgname, tgenabled FROM pg_trigger WHERE NOT tgisinternal ORDER BY 1',
    "SELECT relname, relrowsecurity, relforcerowsecurity FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1",
    "SELECT conname, convalidated, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'public'::regnamespace ORDER BY 1, 3",
  ])
    expect(await target.sql(query)).toEqual(await world.sql(query));
  await world.sql('DELETE FROM attachments');

  await target.sql(`
    UPDATE runs SET status = 'queued', finished_at = NULL;
    INSERT INTO approvals (id, workspace_id, bot_id, decider_id, kind, title, subject, digest, basis, status, expires_at)
    SELECT gen_random_uuid(), workspace_id, id, owner_id, 'tool', '', '{}', '', '', 'allowed', now() FROM bots`);
  const next = await emptyInstallation();
  await next.restore(await take(target.env));
  expect(await next.sql('SELECT stop_requested, taken_fence FROM runs, approvals')).toEqual([
    { stop_requested: true, taken_fence: 0 },
  ]);
});

test('a backup that is cut, changed, newer or locked restores nothing, and a used installation is left alone', async () => {
  expect(backup.includes('survive') || backup.includes(world.env.ROOST_MASTER_KEY!)).toBe(false);
  const target = await emptyInstallation();
  const changed = Buffer.from(backup);
  changed[changed.length - 100]! ^= 1;
  const refusals = [
    [backup.subarray(0, -1), 'backup_damaged'],
    [backup.subarray(0, 100_000), 'backup_damaged'],
    [changed, 'backup_damaged'],
    [Buffer.from('Some notes\n'), 'backup_damaged'],
    [Buffer.alloc(0), 'backup_damaged'],
    [await withManifest({ version: 2 }), 'backup_newer'],
    [await withManifest({ migrations: ['9999_later.sql'] }), 'backup_newer'],
    [await withManifest({ masterKeys: [newKey()] }), 'secret_unreadable'],
  ] as const;
  for (const [file, code] of refusals) await expect(target.restore(file)).rejects.toMatchObject({ code });
  await expect(target.restore(backup, 'another passphrase')).rejects.toMatchObject({
    code: 'passphrase_wrong',
  });
  expect(await target.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")).toEqual([]);
  expect(target.objects()).toEqual([]);

  const sharing = { ...target.env, ROOST_OBJECT_DIR: world.env.ROOST_OBJECT_DIR };
  await expect(restore(sharing, Readable.from([backup]), passphrase)).rejects.toMatchObject({
    code: 'store_in_use',
  });
  await target.restore(backup);
  await expect(target.restore(backup)).rejects.toMatchObject({ code: 'not_empty' });
});

test('no backup is made with the wrong master key, the wrong store or a short passphrase', async () => {
  await expect(take({ ...world.env, ROOST_MASTER_KEY: newKey() })).rejects.toMatchObject({
    code: 'secret_unreadable',
  });
  await expect(take({ ...world.env, ROOST_OBJECT_DIR: join(world.folder, 'none') })).rejects.toMatchObject({
    code: 'store_empty',
  });
  await expect(backUp(world.env, new PassThrough(), { passphrase: 'short' })).rejects.toMatchObject({
    code: 'passphrase_short',
  });
});

test('an older backup is migrated forward', async () => {
  const folder = join(world.folder, 'migrations');
  cpSync(packagePath('prisma/migrations'), folder, { recursive: true });
  const later = readdirSync(folder)
    .filter((name) => name > '0014')
    .sort();
  for (const name of later) rmSync(join(folder, name));
  const [old, target] = [await emptyInstallation(), await emptyInstallation()];
  await migrate(old.env.ROOST_DATABASE_URL, folder);
  await old.sql("INSERT INTO users (email, name) VALUES ('owner@example.com', 'owner')");

  expect(await target.restore(await take(old.env))).toMatchObject({ migrations: later });
  expect(await target.sql('SELECT email FROM users')).toEqual([{ email: 'owner@example.com' }]);
  expect(await migrate(target.env.ROOST_DATABASE_URL)).toEqual([]);
});

test('with keys in variables, rotation waits for every process to have the new one, and a rotation that was cut short carries on', async () => {
  const rotated = { ROOST_MASTER_KEY: newKey(), ROOST_OLD_MASTER_KEYS: world.env.ROOST_MASTER_KEY };
  await expect(rotateKey({ ...world.env, ...rotated })).rejects.toMatchObject({ code: 'keys_differ' });

  const target = await emptyInstallation();
  await target.restore(backup);
  const keyFile = join(world.folder, 'keys.json');
  writeFileSync(keyFile, JSON.stringify({ version: 1, masterKey: target.env.ROOST_MASTER_KEY }));
  const fromFile = { ...target.env, ROOST_MASTER_KEY: '', ROOST_KEY_FILE: keyFile };
  const keys = () => JSON.parse(readFileSync(keyFile, 'utf8'));
  await target.sql('ALTER TABLE connections ADD CONSTRAINT stuck CHECK (false) NOT VALID');
  await expect(rotateKey(fromFile)).rejects.toThrow('stuck');
  const { masterKey } = keys();
  await target.sql('ALTER TABLE connections DROP CONSTRAINT stuck');
  await rotateKey(fromFile);
  expect(keys()).toEqual({ version: 1, masterKey, oldMasterKeys: [target.env.ROOST_MASTER_KEY] });

  const next = newKey();
  expect(
    (await rotateKey({ ...target.env, ROOST_MASTER_KEY: next, ROOST_OLD_MASTER_KEYS: masterKey })).resealed,
  ).toBeGreaterThanOrEqual(2);
  expect(await rotateKey({ ...target.env, ROOST_MASTER_KEY: next })).toMatchObject({ resealed: 0 });
});

test('a bot that is deleted during a backup keeps its snapshots until the backup has them', async () => {
  const folder = join(world.env.ROOST_OBJECT_DIR!, 'homes', bot.id);
  const packs = readdirSync(folder);
  const stalled = Promise.withResolvers<() => void>();
  const chunks: Buffer[] = [];
  const slowDisk = new Writable({
    highWaterMark: 0,
    write(chunk, _, done) {
      if (chunks.push(chunk) === 4) stalled.resolve(done);
      else done();
    },
  });
  await world.sql(
    "UPDATE runs SET text = (SELECT string_agg(md5(random()::text), '') FROM generate_series(1, 100000))",
  );
  const backingUp = backUp(world.env, slowDisk, quickly);
  const resume = await stalled.promise;
  await owner.api.DELETE('/api/workspaces/{workspaceId}/bots/{botId}', { params: bot.params });
  await expect.poll(() => existsSync(join(world.workerFolder(0), 'home-labels', bot.id))).toBe(false);
  await expect.poll(world.log).toContain('backup_running');
  resume();
  await backingUp;

  const target = await emptyInstallation();
  await target.restore(Buffer.concat(chunks));
  expect(target.objects()).toEqual(expect.arrayContaining(packs.map((pack) => `homes/${bot.id}/${pack}`)));
  expect(await target.sql('SELECT deleted_at FROM bots')).toEqual([{ deleted_at: null }]);
});
