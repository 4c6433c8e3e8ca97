import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  expand,
  readConfiguration,
  readEntry,
  readManifest,
  readPastedBlock,
  resolveEntry,
  variablesFrom,
  variablesIn,
} from './index.ts';

const read = (entry) => readConfiguration(`mcp_servers:\n  s: ${entry}\n`, 'config.yaml').servers[0];
const url = 'https://mcp.example.com/mcp';
const PEM = '-----BEGIN CERTIFICATE-----\n-----BEGIN PRIVATE KEY-----';

describe('entries as people write them', () => {
  test.each([
    [`{command: node, args: '["srv.js","--ro"]'}`, { command: 'node', args: ['srv.js', '--ro'] }],
    [`{command: node, args: "['a b', 'c']"}`, { command: 'node', args: ['a b', 'c'] }],
    [
      `{command: npx -y pkg, args: '--dir "my files"'}`,
      { command: 'npx', args: ['-y', 'pkg', '--dir', 'my files'] },
    ],
    [`{command: [uvx, pkg]}`, { command: 'uvx', args: ['pkg'] }],
    [`{command: /opt/My Tools/run}`, { command: '/opt/My Tools/run' }],
    [
      `{command: x, args: [007, 1.10, no], env: {ID: 12345678901234567890, E: }}`,
      { command: 'x', args: ['007', '1.10', 'no'], env: { ID: '12345678901234567890', E: '' } },
    ],
    [`{command: x, env: [A=b=c]}`, { command: 'x', env: { A: 'b=c' } }],
    [url, { url }],
    [`{url: ${url}, tools: , headers: '{"X-Key": "k"}'}`, { url, headers: { 'X-Key': 'k' } }],
    [
      `{url: ${url}, timeout: 30s, connectTimeout: 1m30s, keepalive-interval: 500 ms}`,
      { url, timeout: 30, connect_timeout: 90, keepalive_interval: 0.5 },
    ],
    [`{serverUrl: ${url}, type: SSE, disabled: true}`, { url, transport: 'sse', enabled: false }],
    [
      `{url: ${url}, type: streamableHttp, enabled: "No", ssl_verify: off}`,
      { url, enabled: false, ssl_verify: false },
    ],
    [
      `{url: ${url}, tools: {include: "a, b", prompts: no}}`,
      { url, tools: { include: ['a', 'b'], prompts: false } },
    ],
    [`{url: ${url}, disabledTools: [drop]}`, { url, tools: { exclude: ['drop'] } }],
    [
      `{url: ${url}, oauth: {clientId: 123, scopes: [a, b]}}`,
      { url, auth: 'oauth', oauth: { client_id: '123', scope: 'a b' } },
    ],
  ])('%s', (written, entry) => {
    expect(read(written)).toEqual({ name: 's', entry, notes: expect.any(Array) });
    expect(readEntry('s', entry).entry).toEqual(entry);
  });

  test.each([
    [`{url: ${url}, command: x}`, 'both a command and a url'],
    ['', 'needs a url or a command'],
    [`{url: example.com/mcp}`, 'url must be'],
    [`{url: ${url}, timeout: soon}`, 'timeout must be'],
    [`{url: ${url}, enabled: maybe}`, 'enabled must be'],
    [`{url: ${url}, tools: {exlude: [drop]}}`, 'tools.exlude'],
    [`{url: ${url}, headers: {A: "x\\r\\nB: y"}}`, 'headers.A'],
    [`{command: x, args: [{a: b}]}`, 'args[0]'],
    [`{command: x, args: '"open'}`, 'args has a quote'],
  ])('%s is an error that names the entry and the key', (written, problem) => {
    expect(read(written).error.message).toContain('Server "s"');
    expect(read(written).error.message).toContain(problem);
  });

  test('an empty include and an unknown key get a note', () => {
    expect(read(`{url: ${url}, tools: {include: []}, timout: 5}`).notes.join()).toMatch(
      /timout is not.*include is empty/,
    );
  });

  test.each([
    ['mcp_servers:\n  a:\n    command: x\n   args: [secret]\n', 'line 4, column'],
    ['mcp_servers:\n  a:\n    command: x\n  enabled: false\n', 'line 4, column 3'],
    ['mcp_servers:\n  a:\n    command: x\n    b:\n      command: y\n', 'line 4, column 5'],
    ['mcp_servers:\n  a: {command: x}\n  a: {command: y}\n', 'line 3, column 3'],
    ['mcp_servers:\n  a:\n    env:\n      PASSWORD: !x1\n', 'line 4, column 17'],
  ])('a slip in %j is located', (text, place) => {
    expect(() => readConfiguration(text, 'config.yaml')).toThrow(place);
  });
});

describe('pasted blocks', () => {
  const entry = {
    url,
    headers: { Authorization: 'Bearer ${env:KEY}' },
    client_cert: ['${HOME}/c.pem', 'k.pem', '${PASS}'],
  };
  const json = JSON.stringify({ mcpServers: { s: entry } }, null, '\t');
  const yaml = `mcp_servers:\n  s: ${JSON.stringify(entry)}\n`;

  test.each([
    json,
    `\ufeff${json.replaceAll('\n', '\r\n')}`,
    `Add this:\n\`\`\`json\n${json}\n\`\`\`\nThen restart.`,
    `// mine\n${json.replace('"url"', '/* the address */ "url"').replace(/\]/, '], // last')}`,
    json.replace(/"(.*?)"/g, '“$1”'),
    `"s": ${JSON.stringify(entry, null, 2)},`,
    json.replace('mcpServers', 'servers'),
    yaml,
    yaml.replace(/^/gm, '\u00a0\u00a0'),
    yaml.replace('  ', '\t'),
  ])('%j', (pasted) => {
    const files = [
      { path: '${HOME}/c.pem', role: 'cert' },
      { path: 'k.pem', role: 'key' },
    ];
    expect(readPastedBlock(pasted)).toEqual([
      { name: 's', entry, notes: [], variables: ['KEY', 'PASS'], files },
    ]);
  });

  test.each(['', 'hello', '{"model": {"name": "x"}}', '{"mcpServers": {}}'])(
    '%j names no server',
    (pasted) => {
      expect(() => readPastedBlock(pasted)).toThrow('names no server');
    },
  );

  test.each([
    ['deep nesting', '['.repeat(100_000)],
    ['an anchor inside itself', 'mcp_servers: &a {s: *a}'],
    ['too much text', ' '.repeat(300_000)],
  ])('%s is refused with a reason', (_, pasted) => {
    expect(() => readPastedBlock(pasted)).toThrow(/^The pasted text/);
  });

  test('an entry reaches only what its caller supplies', async () => {
    const nothing = { variable: variablesFrom({}), file: () => undefined };
    const resolved = await resolveEntry('s', { url, headers: { A: '${PATH}${constructor}' } }, nothing);
    expect(resolved).toMatchObject({
      headers: { A: '${PATH}${constructor}' },
      unsetVariables: ['PATH', 'constructor'],
    });
    await expect(resolveEntry('s', { url, ssl_verify: import.meta.filename }, nothing)).rejects.toThrow(
      'is missing',
    );
    const sources = { variable: variablesFrom({ KEY: 'k', PASS: 'p', VERIFY: 'false' }), file: () => PEM };
    await expect(resolveEntry('s', { url, ssl_verify: '${VERIFY}' }, sources)).rejects.toThrow(
      'cannot be switched off',
    );
    expect(await resolveEntry('s', entry, sources)).toMatchObject({
      tls: { cert: PEM, key: PEM, passphrase: 'p' },
      secrets: ['k', 'p'],
    });
  });
});

describe('expansion', () => {
  const options = { seed: 4, numRuns: 300 };
  const name = fc.stringMatching(/^[A-Z_][A-Z0-9_]{0,8}$/);
  const filler = fc.string().filter((text) => !text.includes('${'));
  const value = fc.oneof(fc.string({ minLength: 1 }), fc.constantFrom('$&', '$1', '${A}', "$'"));

  test('inserts a value exactly and once, in either spelling', () => {
    fc.assert(
      fc.property(
        filler,
        name,
        value,
        filler,
        fc.constantFrom('', 'env:'),
        (before, key, text, after, prefix) => {
          const tree = { list: [`${before}\${${prefix}${key}}${after}`], count: 1 };
          expect(variablesIn(tree)).toEqual([key]);
          expect(expand(tree, variablesFrom({ A: 'again', [key]: text }))).toEqual({
            list: [before + text + after],
            count: 1,
          });
        },
      ),
      options,
    );
  });

  test('leaves an unset or empty variable as it is', () => {
    fc.assert(
      fc.property(filler, name, fc.constantFrom('', undefined), (before, key, text) => {
        expect(expand(`${before}\${${key}}`, () => text)).toBe(`${before}\${${key}}`);
      }),
      options,
    );
  });
});

test("a manifest's key reaches its server, and a faulty one names its field", () => {
  const manifest = `manifest_version: 1\nname: m\ndescription: M\ntransport: {type: http, url: "${url}"}\nauth: {type: api_key, env: [{name: M_KEY}]}\ntools: {default_excluded: [drop]}`;
  expect(readManifest(manifest)).toMatchObject({
    needs: 'key',
    server: { url, headers: { Authorization: 'Bearer ${M_KEY}' }, tools: { exclude: ['drop'] } },
    variables: [{ name: 'M_KEY', secret: true, required: true }],
  });
  expect(() => readManifest(manifest.replace('version: 1', 'version: 2'))).toThrow('manifest_version');
});
