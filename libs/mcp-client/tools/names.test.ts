import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { ensureToolchain } from '#toolchain';
import { Catalog } from './catalog.ts';
import { matchesFilter, matchesGlob } from './filter.ts';
import { localToolNames, sanitizeName, serverAliases, toolPrefix } from './names.ts';

const seeded = { seed: 4, numRuns: 400 };
const from = (letters: string, options = {}) =>
  fc.string({ unit: fc.constantFrom(...Array.from(letters)), ...options });
const name = fc.oneof(
  from('a_-.', { minLength: 1, maxLength: 4 }),
  fc.string({ unit: 'binary', minLength: 1, maxLength: 90, size: 'max' }),
);
const names = fc.uniqueArray(name, { maxLength: 8 });

test('registered names are safe, short and distinct, and an agent that adds the prefix arrives at the same', () => {
  const property = fc.property(names, names, (servers, tools) => {
    const registered = [...serverAliases(servers).values()].flatMap((alias) =>
      [...localToolNames(alias, tools).values()].map((local) => {
        expect(`mcp__${sanitizeName(alias)}__${sanitizeName(local)}`).toBe(toolPrefix(alias) + local);
        return toolPrefix(alias) + local;
      }),
    );
    expect(registered.filter((each) => !/^\w{1,64}$/.test(each))).toEqual([]);
    expect(new Set(registered).size).toBe(servers.length * tools.length);
  });
  fc.assert(property, {
    ...seeded,
    examples: [
      [
        ['a', 'a__b', 'a_'],
        ['b__c', 'c', '_c'],
      ],
    ],
  });
});

test('the real Hermes registers each local name as we say it will', async () => {
  const pairs = fc.sample(fc.tuple(name, names), seeded).flatMap(([server, tools]) => {
    const alias = serverAliases([server]).get(server)!;
    return [...localToolNames(alias, tools).values()].map((local) => [alias, local]);
  });
  const home = mkdtempSync(join(tmpdir(), 'roost-mcp-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const script = `import json, sys
from tools.mcp_tool import mcp_prefixed_tool_name
print(json.dumps([mcp_prefixed_tool_name(*pair) for pair in json.load(sys.stdin)]))`;
  const python = join((await ensureToolchain(console.error)).agent, 'bin', 'python');
  const options = { input: JSON.stringify(pairs), env: { HOME: home, HERMES_HOME: home }, cwd: home };
  const registered = JSON.parse(execFileSync(python, ['-c', script], options).toString());
  expect(registered).toEqual(pairs.map(([alias, local]) => toolPrefix(alias) + local));
});

test("names do not depend on order, and none is another tool's original", () => {
  const property = fc.property(names, (tools) => {
    const assigned = localToolNames('demo', tools);
    expect(localToolNames('demo', tools.toReversed())).toEqual(assigned);
    expect([...assigned].filter(([original, local]) => local !== original && tools.includes(local))).toEqual(
      [],
    );
  });
  fc.assert(property, seeded);
});

test('a glob agrees with the regular expression that it stands for', () => {
  const parts = {
    a: 'a',
    '/': '/',
    '.': '\\.',
    '(': '\\(',
    '*': '.*',
    '?': '.',
    '[a-c]': '[a-c]',
    '[!a/]': '[^a/]',
  };
  const property = fc.property(
    fc.array(fc.constantFrom(...Object.keys(parts)), { maxLength: 5 }),
    from('ab/.(😀', { maxLength: 4 }),
    (glob, text) => {
      const expected = new RegExp(`^${glob.map((part) => parts[part]).join('')}$`, 'su').test(text);
      expect(matchesGlob(glob.join(''), text)).toBe(expected);
    },
  );
  fc.assert(property, { ...seeded, numRuns: 5000 });
  expect(matchesGlob(`${'*a'.repeat(60)}b`, 'a'.repeat(500))).toBe(false);
});

test('include wins over exclude, and an odd name matches itself', () => {
  expect(matchesFilter({ include: ['a'], exclude: ['a'] }, 'a')).toBe(true);
  expect(matchesFilter({ include: ['a'], exclude: ['c'] }, 'b')).toBe(false);
  expect(matchesFilter({ exclude: ['get[all]'] }, 'get[all]')).toBe(false);
});

test.each([
  [undefined, ['read_resource', 'list_resources', 'mcp_read_resource', 'list_prompts', 'get_prompt']],
  [{ resources: false, exclude: ['get_*'] }, ['read_resource', 'list_prompts']],
  [{ prompts: false, include: ['other'] }, ['list_resources', 'mcp_read_resource']],
  [{ include: [] }, []],
])("wrappers follow the filter %j, and give way to the server's own tools", (filter, expected) => {
  const tools = [{ name: 'read_resource', inputSchema: { type: 'object' as const } }];
  const catalog = new Catalog(
    'demo',
    { version: 1, origin: '', tools, resources: true, prompts: true },
    filter,
  );
  expect(catalog.exposed.map((tool) => tool.name)).toEqual(expected);
});
