import { randomBytes, randomUUID } from 'node:crypto';
import { cpSync, globSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { isDatabaseAway, migrate, Prisma, SystemDb, TenantDb } from '#db';
import { Log, Settings } from '#platform';
import { createDatabase } from '#test/cluster';
import { Database } from '../libs/db/db.ts';

/** These belong to no workspace. Every other table must `CALL isolate_tenants`. */
const INSTALLATION_TABLES = [
  'credentials',
  'included_models',
  'installation_cap',
  'installation_totals',
  'migrations',
  'operator_clients',
  'operator_entries',
  'catalog_allow_list',
  'directory_entries',
  'directory_mirror',
  'passwords',
  'second_factors',
  'ssh_host_keys',
  'tool_providers',
  'sso_identities',
  'sso_providers',
  'users',
  'workers',
];

const COLUMN_TYPES = {
  BigInt: ['int8'],
  Boolean: ['bool'],
  Bytes: ['bytea'],
  DateTime: ['timestamptz', 'date'],
  Decimal: ['numeric'],
  Float: ['float4', 'float8'],
  Int: ['int2', 'int4'],
  Json: ['jsonb', 'json'],
  String: ['text', 'uuid'],
  Unsupported: ['tsvector'],
};

let database: Awaited<ReturnType<typeof createDatabase>>;
let applied: string[][];
const sql = async (text: string, values?: unknown[]) => (await database.admin.query(text, values)).rows;

beforeAll(async () => {
  database = await createDatabase();
  applied = await Promise.all([1, 2, 3].map(() => migrate(database.url)));
});
afterAll(() => database?.drop());

test('instances that start together apply each migration once', () => {
  expect(applied.flat()).toEqual(readdirSync('prisma/migrations').sort());
});

test("every table is listed as the installation's, or has the tenant policy and no other", async () => {
  const tables = await sql(`
    SELECT relname AS name, relrowsecurity AND relforcerowsecurity AS forced,
      (SELECT json_agg(json_build_object('command', cmd, 'roles', roles, 'using', qual, 'check', with_check))
       FROM pg_policies WHERE tablename = relname) AS policies
    FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p', 'm')`);
  const open = tables.filter(({ forced }) => !forced).map(({ name }) => name);
  expect(new Set(open)).toEqual(new Set(INSTALLATION_TABLES));

  // The next test shows what this policy does.
  const { policies } = tables.find(({ name }) => name === 'memberships');
  for (const table of tables.filter(({ forced, name }) => forced && name !== 'workspaces')) {
    expect(table.policies, table.name).toEqual(policies);
  }
});

function openPool(more = {}) {
  const settings = new Settings({
    ROOST_DATABASE_URL: database.url,
    ROOST_VALKEY_URL: 'redis://127.0.0.1',
    ROOST_MASTER_KEY: randomBytes(32).toString('base64'),
    ROOST_DATA_DIR: tmpdir(),
    ...more,
  });
  const pool = new Database(settings, Log.create(settings));
  onTestFinished(() => pool.onApplicationShutdown());
  return pool;
}

test('a transaction whose process has frozen gives up its locks, and cannot go on', async () => {
  const stalled = new SystemDb(openPool({ ROOST_LEASE_SECONDS: '2' })).across('test', async (tx) => {
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(1)`;
    await sql('SELECT pg_advisory_xact_lock(1)');
    await tx.user.count();
  });
  await expect(stalled).rejects.toSatisfy(isDatabaseAway);
});

test("one tenant's transaction can neither read nor write another's rows", async () => {
  const [mine, theirs, userId] = [randomUUID(), randomUUID(), randomUUID()];
  await sql(`INSERT INTO users (id, email, name) VALUES ($1, 'owner@example.com', 'owner')`, [userId]);
  await sql(`INSERT INTO workspaces (id, name) VALUES ($1, 'mine'), ($2, 'theirs')`, [mine, theirs]);
  await sql(`INSERT INTO memberships VALUES ($1, $3, 'admin'), ($2, $3, 'admin')`, [mine, theirs, userId]);
  const pool = openPool();
  const [tenant, system] = [new TenantDb(pool), new SystemDb(pool)];

  expect(await system.across('test', (tx) => tx.membership.count())).toBe(2);
  await tenant.run(mine, async (tx) => {
    expect(await tx.workspace.findMany()).toMatchObject([{ id: mine }]);
    expect(await tx.membership.findMany()).toMatchObject([{ workspaceId: mine }]);
    const where = { workspaceId: theirs };
    expect(await tx.membership.updateMany({ where, data: { role: 'member' } })).toEqual({ count: 0 });
    expect(await tx.membership.deleteMany({ where })).toEqual({ count: 0 });
  });
  const data = { workspaceId: theirs, userId, role: 'member' };
  await expect(tenant.run(mine, (tx) => tx.membership.create({ data }))).rejects.toThrow(
    /row-level security/,
  );
  await expect(tenant.run(mine, (tx) => tx.membership.updateMany({ data }))).rejects.toThrow(
    /row-level security/,
  );
  // The pool's connection has forgotten both the workspace and the background actor.
  expect(await system.installation.membership.count()).toBe(0);
});

// Postgres checks foreign keys past row-level security, so a bare id could point into another workspace.
test('foreign keys between tenant tables include the workspace', async () => {
  const keys = await sql(`
    SELECT conname AS name, EXISTS (
      SELECT FROM unnest(conkey, confkey) AS pair (child, parent)
      JOIN pg_attribute c ON c.attrelid = conrelid AND c.attnum = pair.child
      JOIN pg_attribute p ON p.attrelid = confrelid AND p.attnum = pair.parent
      WHERE c.attname = 'workspace_id'
        AND p.attname = CASE WHEN confrelid = 'workspaces'::regclass THEN 'id' ELSE 'workspace_id' END
    ) AS confined
    FROM pg_constraint JOIN pg_class child ON child.oid = conrelid JOIN pg_class parent ON parent.oid = confrelid
    WHERE contype = 'f' AND child.relrowsecurity AND parent.relrowsecurity`);
  expect(keys.length).toBeGreaterThan(0);
  expect(keys.filter(({ confined }) => !confined)).toEqual([]);
});

test('every Prisma model matches its table', async () => {
  const columns = await sql(`
    SELECT table_name AS table, column_name AS name, udt_name AS type, is_nullable = 'YES' AS nullable,
      is_nullable = 'NO' AND column_default IS NULL AND is_identity = 'NO' AND is_generated = 'NEVER' AS required
    FROM information_schema.columns WHERE table_schema = 'public'`);
  const models = readModels();
  expect(models.map(({ name }) => name).sort()).toEqual(Object.keys(Prisma.ModelName).sort());

  for (const { table, fields } of models) {
    const ofTable = columns.filter((column) => column.table === table);
    for (const { name, types, nullable } of fields) {
      const column = ofTable.find((candidate) => candidate.name === name);
      expect.soft(column, `${table}.${name}`).toMatchObject({ type: expect.toBeOneOf(types), nullable });
    }
    const unfilled = ofTable.filter(
      ({ name, required }) => required && !fields.some((field) => field.name === name),
    );
    expect.soft(unfilled, `columns that ${table}'s model cannot fill`).toEqual([]);
  }
});

test('a role that row-level security does not bind is refused', async () => {
  await expect(migrate(database.admin.options.connectionString!)).rejects.toMatchObject({
    code: 'database_role_privileged',
  });
});

test('a migration that fails leaves nothing behind', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'roost-migrations-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync('prisma/migrations', folder, { recursive: true });
  writeFileSync(join(folder, '9999_broken.sql'), 'CREATE TABLE half_made (id int); SELECT 1 / 0;');
  await expect(migrate(database.url, folder)).rejects.toThrow(/division by zero/);
  expect(await sql(`SELECT to_regclass('half_made') AS found`)).toEqual([{ found: null }]);
  expect(await migrate(database.url)).toEqual([]);
});

test('schedules that were stored earlier gain their owner and their latest result', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'roost-migrations-'));
  const old = await createDatabase();
  onTestFinished(async () => {
    rmSync(folder, { recursive: true });
    await old.drop();
  });
  for (const name of readdirSync('prisma/migrations').filter((each) => each < '0038'))
    cpSync(join('prisma/migrations', name), join(folder, name));
  await migrate(old.url, folder);
  const [id, ownerId] = [randomUUID(), randomUUID()];
  const firings = [randomUUID(), randomUUID(), randomUUID()].sort();
  await old.admin.query(`
    INSERT INTO users (id, email, name) VALUES ('${ownerId}', 'owner@example.com', 'owner');
    INSERT INTO workspaces (id, name) VALUES ('${id}', 'Office');
    INSERT INTO bots (id, workspace_id, owner_id, name) VALUES ('${id}', '${id}', '${ownerId}', 'Assistant');
    INSERT INTO schedules (id, workspace_id, bot_id, name, prompt, rule, time_zone, state)
      VALUES ('${id}', '${id}', '${id}', 'Report', 'Report', '{}', 'UTC', 'paused');
    INSERT INTO firings (id, workspace_id, schedule_id, cause, state)
      SELECT firing, '${id}', '${id}', 'time', state
      FROM unnest('{${firings.join()}}'::uuid[], '{delivered,failed,silent}'::text[]) AS given (firing, state)`);

  await migrate(old.url);
  const { rows } = await old.admin.query('SELECT owner_id, result_id FROM schedules');
  expect(rows).toEqual([{ owner_id: ownerId, result_id: firings[1] }]);
});

test('a database from a newer Roost is refused', async () => {
  await sql(`INSERT INTO migrations (name) VALUES ('9999_later.sql')`);
  await expect(migrate(database.url)).rejects.toMatchObject({ code: 'database_newer' });
});

/** The generated client keeps no record of which fields are optional, so this reads the schema's text. */
function readModels() {
  const schema = globSync('prisma/schema/*.prisma')
    .map((file) => readFileSync(file, 'utf8'))
    .join('\n');
  return [...schema.matchAll(/^model (\w+) {$(.*?)^}/gms)].map(([, name, body]) => ({
    name,
    table: /@@map\("(\w+)"\)/.exec(body)?.[1] ?? name,
    fields: [...body.matchAll(/^ +(\w+) +(\w+)(\?|\[\])?(.*)$/gm)]
      .filter(([, , type]) => type in COLUMN_TYPES)
      .map(([, field, type, modifier, attributes]) => ({
        name: /@map\("(\w+)"\)/.exec(attributes)?.[1] ?? field,
        types: COLUMN_TYPES[type].map((column) => (modifier === '[]' ? `_${column}` : column)),
        nullable: modifier === '?',
      })),
  }));
}
