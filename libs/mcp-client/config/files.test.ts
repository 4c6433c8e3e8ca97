import {
  lstatSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { localSpawn } from '../local/spawn.ts';
import { setDotenv } from './dotenv.ts';
import { followFolder, HermesFolder, parseDotenv, WatchedConfig } from './index.ts';

function folderWith(config) {
  const folder = new HermesFolder({ HERMES_HOME: mkdtempSync(join(tmpdir(), 'roost-hermes-')) });
  onTestFinished(() => rmSync(folder.path, { recursive: true }));
  writeFileSync(folder.configPath, config);
  return Object.assign(folder, { text: () => readFileSync(folder.configPath, 'utf8') });
}

const CONFIG = `# My settings
model:   {default: 'big',  size: 1.10}   # aligned

mcp_servers:
    # The first
    a:
        command: node   # or bun
        tools:
            exclude:    # risky
            - drop      # really
    # The second
    b: https://b.example.com/mcp

# Looks
persona: |
  Be # brief
`;

describe('editing config.yaml', () => {
  test.each([
    ['as typed', CONFIG],
    ['CRLF', CONFIG.replaceAll('\n', '\r\n')],
    ['no last newline', 'mcp_servers:\n  a:\n    command: x\n    args:\n'.trimEnd()],
    ['only comments', '# Nothing yet\n'],
    ['a document marker', '---\nmodel: x\n...\n'],
  ])('adding and removing a server restores a file: %s', async (_, config) => {
    const folder = folderWith(config);
    await folder.saveServers({ new: { command: 'x', args: ['no', '12:30', '007', '#1', 'two\nlines'] } });
    expect(parse(folder.text(), { version: '1.1' }).mcp_servers.new.args).toEqual([
      'no',
      '12:30',
      '007',
      '#1',
      'two\nlines',
    ]);
    await folder.removeServer('new');
    expect(folder.text().trimEnd()).toBe(config.trimEnd());
  });

  test('comments and unrelated keys survive any series of edits', async () => {
    const edit = fc.tuple(
      fc.constantFrom('a', 'b', 'c'),
      fc.constantFrom(
        null,
        'save',
        { enabled: false },
        { 'tools.exclude': ['x'] },
        { 'tools.exclude': undefined },
      ),
    );
    const property = fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 5 }), async (edits) => {
      const folder = folderWith(CONFIG);
      for (const [name, change] of edits) {
        if (!change) await folder.removeServer(name);
        else if (change === 'save' || !(await folder.read()).raw[name])
          await folder.saveServers({ [name]: { command: 'y' } });
        else await folder.updateServer(name, change);
      }
      for (const comment of CONFIG.match(/# .*/g)) expect(folder.text()).toContain(comment);
      expect(folder.text()).toContain("model:   {default: 'big',  size: 1.10}   # aligned\n");
      expect({ ...parse(folder.text()), mcp_servers: null }).toEqual({ ...parse(CONFIG), mcp_servers: null });
    });
    await fc.assert(property, { seed: 4, numRuns: 25 });
  });

  test.each([
    'mcp_servers: {a: {command: x, timeout: 5, disabled: true}} # kept',
    '# kept\n{\n  "mcp_servers": {\n    "a": {"command": "x", "timeout": 5}\n  }\n}',
    'base: &base {command: x, timeout: 5} # kept\nmcp_servers:\n  a:\n    <<: *base',
    'mcp_servers:\n  a:\n    command: x # kept\n    timeout: 5\n    excludeTools: [u]\n    disabled: yes',
  ])('an entry changes in %j', async (config) => {
    const folder = folderWith(config);
    await folder.updateServer('a', { enabled: true, 'tools.include': ['no'], 'tools.exclude': undefined });
    expect(parse(folder.text(), { version: '1.1' }).mcp_servers).toEqual({
      a: { command: 'x', timeout: 5, enabled: true, tools: { include: ['no'] } },
    });
    expect(folder.text()).toContain('# kept');
  });

  test.each([
    ['mcp_servers:\n  a: &a {command: x}\n  b: *a\n', 'other settings'],
    ['mcp_servers:\n  a:\n    command: x\n   args: []\n', 'line 4'],
    [Buffer.from('# caf\xe9\n', 'latin1'), 'UTF-8'],
  ])('a file that an edit would damage is left alone', async (config, reason) => {
    const folder = folderWith(config);
    await expect(folder.removeServer('a')).rejects.toThrow(reason);
    expect(readFileSync(folder.configPath)).toEqual(Buffer.from(config));
  });

  test('edits at once all land, through a symlink', async () => {
    const folder = folderWith('mcp_servers: {} # none\n');
    renameSync(folder.configPath, join(folder.path, 'real.yaml'));
    symlinkSync('real.yaml', folder.configPath);
    await Promise.all(['a', 'b', 'c', 'd'].map((name) => folder.saveServers({ [name]: { command: name } })));
    expect((await folder.read()).servers).toHaveLength(4);
    expect(lstatSync(folder.configPath).isSymbolicLink()).toBe(true);
  });
});

describe('.env', () => {
  test.each([
    'A=a#b\nB=two words\n',
    '\ufeffA=a#b\r\nB=two words\r\n',
    '# note\nexport A = "a#b" # why\n\n  export\tB=\'two words\'',
    'A=old\rA=a#b  # why\rB=two words  \r',
    Buffer.from('\ufeffA=a#b\r\nB=two words\r\n', 'utf16le'),
  ])('%j gives the same values, before and after an edit', async (text) => {
    const folder = folderWith('');
    writeFileSync(folder.envPath, text, { mode: 0o644 });
    expect(await folder.environment()).toMatchObject({ A: 'a#b', B: 'two words' });
    await folder.setVariables({ A: 'new', C: 'c' });
    expect(await folder.environment()).toMatchObject({ A: 'new', B: 'two words', C: 'c' });
    expect(statSync(folder.envPath).mode & 0o777).toBe(0o600);
  });

  test('any value reads back, beside its neighbours', () => {
    const value = fc.string({ unit: fc.constantFrom(...'a #"\'\\\n\r$=né'.split('')) });
    const property = fc.property(value, value, (first, second) => {
      const text = setDotenv(setDotenv('X=1\nK= # empty\nY=2', 'K', first), 'K', second);
      expect(Object.fromEntries(parseDotenv(text))).toEqual({ X: '1', K: second, Y: '2' });
    });
    fc.assert(property, { seed: 4, numRuns: 500 });
  });
});

test('a watched folder keeps its last good configuration, and an error until it is mended', async () => {
  const good = 'mcp_servers:\n  a:\n    command: ${PROGRAM}\n  b:\n    command: y\n';
  const folder = folderWith(good);
  const seen = [];
  const watched = new WatchedConfig(folder, (state) => seen.push(state), 20);
  onTestFinished(() => watched.close());
  const { entries } = await watched.reload();
  for (const [broken, error] of [
    [good.replace('  b:', ' b:'), 'line 4'],
    [good.replace('  b:', 'b:'), '"b" must be indented'],
    [`${good}    timeout: soon\n`, 'timeout'],
  ]) {
    writeFileSync(folder.configPath, broken);
    await expect.poll(() => seen.at(-1).errors[0]?.message).toContain(error);
    expect((await watched.reload()).entries).toEqual(entries);
  }
  writeFileSync(folder.configPath, good);
  await expect.poll(() => watched.state.errors).toEqual([]);
  await folder.setVariables({ PROGRAM: 'x' });
  await expect.poll(() => watched.state.entries.a.command).toBe('x');
});

test('an edit of the watched file connects and drops servers, and a faulty one changes nothing', async () => {
  const entry = `{command: sh, args: [${join(import.meta.dirname, '../testing/tiny-server.sh')}]}`;
  const folder = folderWith(`mcp_servers:\n  a: ${entry}\n  b: ${entry}\n`);
  const followed = await followFolder(folder, { ports: () => ({ spawn: localSpawn() }), intervalMs: 20 });
  onTestFinished(() => followed.close());
  const states = () => followed.connections.connections.map(({ name, state }) => `${name} ${state}`);
  expect(states()).toEqual(['a connected', 'b connected']);
  const untouched = followed.connections.get('a');

  writeFileSync(folder.configPath, `mcp_servers:\n  a: ${entry}\n c: ${entry}\n`);
  await expect.poll(() => followed.config.state.errors).toHaveLength(1);
  expect(states()).toEqual(['a connected', 'b connected']);
  writeFileSync(folder.configPath, `mcp_servers:\n  a: ${entry}\n  c: ${entry}\n`);
  await expect.poll(states).toEqual(['a connected', 'c connected']);
  expect(followed.connections.get('a')).toBe(untouched);
});
