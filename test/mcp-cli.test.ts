import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { createTestCa } from '#test/certificates';
import { hermesProgram, scratchHermesFolder } from '#test/hermes-folder';
import { echoTool, startEverything, startMcpServer } from '#test/mcp-servers';
import { packagePath } from '#toolchain';

const hermes = await hermesProgram();
const token = 'a#token "with\\odd" parts';
const server = await startMcpServer({
  token,
  tools: [echoTool, { name: 'drop', description: 'Drops\u001b[2J it' }],
});
afterAll(() => server.close());
const official = (name) => packagePath(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=owner', '-c', 'user.email=owner@example.com', ...args], {
    cwd,
    stdio: 'pipe',
  });

test('Hermes connects with what `add` wrote, and the rest of the file is untouched', async () => {
  const config = '# Mine\nmodel:\n    default:   big  # aligned\n';
  const { roost, start, read, servers } = scratchHermesFolder(config);
  const added = await roost(
    ['add', 'my-notes', '--url', server.url, '--yes', '--token-stdin'],
    `Bearer ${token}\r\n`,
  );
  expect(added).toMatchObject({ code: 0, stdout: expect.stringContaining('2 of 2 tools') });
  expect(servers()).toEqual({
    'my-notes': {
      url: server.url,
      headers: { Authorization: 'Bearer ${MCP_MY_NOTES_API_KEY}' },
      enabled: true,
    },
  });
  expect((await start(hermes, ['mcp', 'test', 'my-notes'], '')).stdout).toContain('Tools discovered: 2');
  expect((await roost(['test', 'my-notes'])).all).not.toContain('\u001b');

  expect((await roost(['configure', 'my-notes', '--exclude', 'dr*'])).stdout).toContain('will be admitted');
  expect((await roost(['test', 'my-notes', '--json'])).json()).toMatchObject({
    ok: true,
    tools: [
      { name: 'echo', registeredAs: 'mcp__my_notes__echo' },
      { name: 'drop', registeredAs: null },
    ],
  });
  expect((await roost(['call', 'my-notes', 'drop'])).code).toBe(1);
  expect(server.calls).toEqual([]);
  expect((await roost(['rm', 'my-notes'])).code).toBe(0);
  expect(read('config.yaml')).toBe(config);
});

test('Roost reads what Hermes wrote', async () => {
  const { roost, start } = scratchHermesFolder();
  await start(hermes, ['mcp', 'add', 'notes', '--url', server.url], `y\n${token}\ny\n`);
  expect((await roost(['ls', '--json'])).json()).toMatchObject([
    { name: 'notes', transport: 'http', enabled: true },
  ]);
  expect((await roost(['call', 'notes', 'echo', '{"message":"hello"}'])).stdout).toBe('hello\n');
});

test('the official stdio servers work, and get only their own variables', async () => {
  const { roost, write, path, servers } = scratchHermesFolder();
  write('.env', 'OWN=mine\nOTHER=theirs\n');
  await Promise.all([
    roost([
      'add',
      'all',
      '--command',
      process.execPath,
      '--env',
      'A=${OWN}',
      'B=b',
      '--args',
      official('everything'),
      'stdio',
      '--yes',
      '--',
      '-h',
    ]),
    roost(['add', 'files', '--command', process.execPath, '--args', official('filesystem'), path]),
  ]);
  expect(servers().all.args.slice(1)).toEqual(['stdio', '--yes', '--', '-h']);
  write('note.txt', 'from the folder');
  const [environment, note] = await Promise.all([
    roost(['call', 'all', 'get-env']),
    roost(['call', 'files', 'read_text_file', '-'], JSON.stringify({ path: join(path, 'note.txt') })),
  ]);
  expect(environment.json()).toMatchObject({ A: 'mine', B: 'b' });
  expect(environment.stdout).not.toContain('theirs');
  expect(note.stdout).toBe('from the folder\n');
});

test('`add` finds that a server speaks SSE', async () => {
  const everything = await startEverything();
  const { roost, write, servers } = scratchHermesFolder();
  write('ca.pem', everything.ca);
  await roost(
    ['add', 'old', '--url', everything.sseUrl, '--ca', 'ca.pem', '--token-stdin'],
    everything.token,
  );
  await everything.close();
  expect(servers().old.transport).toBe('sse');
});

test('all four forms of client certificate open a mutual-TLS server, and having none does not', async () => {
  const ca = await createTestCa();
  const [open, locked] = [await ca.issue(), await ca.issue({ passphrase: 'open sesame' })];
  const mutual = await startMcpServer({ tls: { ...(await ca.issue()), ca: ca.cert } });
  const { url } = mutual;
  const forms = {
    combined: { client_cert: '~/both.pem' },
    separate: { client_cert: 'cert.pem', client_key: '${HOME}/key.pem' },
    pair: { client_cert: ['cert.pem', 'key.pem'] },
    locked: { client_cert: ['locked-cert.pem', 'locked-key.pem', '${PASSPHRASE}'] },
    none: {},
    missing: { client_cert: 'gone.pem' },
  };
  const entries = Object.entries(forms).map(([name, form]) => [name, { url, ssl_verify: 'ca.pem', ...form }]);
  const { roost, write } = scratchHermesFolder(JSON.stringify({ mcp_servers: Object.fromEntries(entries) }));
  const files = {
    ca: ca.cert,
    both: open.cert + open.key,
    ...open,
    'locked-cert': locked.cert,
    'locked-key': locked.key,
  };
  for (const [name, pem] of Object.entries(files)) write(`${name}.pem`, pem);
  write('.env', 'PASSPHRASE="open sesame"');
  const results = await Promise.all(Object.keys(forms).map((name) => roost(['test', name])));
  await mutual.close();
  expect(results.map(({ code }) => code)).toEqual([0, 0, 0, 0, 1, 1]);
  expect(results[0].stdout).toContain('Roost Test CA');
  expect(results[5].stdout).toContain('gone.pem');
});

test('a script is never asked a question, and a failure has its exit code', async () => {
  const { roost, path, servers } = scratchHermesFolder();
  const refused = await roost(['add', 'notes', '--url', server.url, '--token-stdin'], 'wrong-token');
  expect(refused).toMatchObject({ code: 1, stdout: expect.stringContaining('401') });
  expect(existsSync(join(path, '.env')) || existsSync(join(path, 'config.yaml'))).toBe(false);
  await roost([
    'add',
    'notes',
    '--url',
    server.url,
    '--keep-disabled',
    '--header',
    'Authorization: Basic typed',
  ]);
  const headers = { Authorization: 'Basic ${MCP_NOTES_API_KEY}' };
  expect(servers()).toEqual({ notes: { url: server.url, headers, enabled: false } });

  const failures = {
    server_exists: ['add', 'notes', '--url', server.url],
    token_required: ['add', 'other', '--url', server.url, '--auth', 'header'],
    invalid_flags: ['add', 'other', '--url', server.url, '--env', 'A=b'],
    terminal_required: ['configure', 'notes'],
    variable_required: ['install', 'n8n'],
    not_oauth: ['login', 'notes'],
    no_such_server: ['test', 'other'],
  };
  for (const [code, args] of Object.entries(failures)) {
    const result = await roost([...args, '--json']);
    expect([result.json().error.code, result.code]).toEqual([code, code === 'no_such_server' ? 3 : 1]);
  }
});

test('catalog entries, manifests and pasted blocks are installed without contacting anyone', async () => {
  const { roost, path, read, write, servers } = scratchHermesFolder();
  expect((await roost(['--json'])).json().map(({ name }) => name)).toEqual(
    expect.arrayContaining(['deepwiki', 'neon']),
  );
  await roost(['install', 'official/neon']);
  await roost(['install', 'n8n', '--set', 'N8N_URL=https://n8n.example.com/', '--token-stdin'], 'key\n');
  await roost(
    ['import'],
    '{"mcpServers": {"old": {"type": "sse", "url": "https://example.com/sse", "disabled": true}}}',
  );
  expect(read('.env')).toBe('N8N_URL=https://n8n.example.com\nN8N_MCP_TOKEN=key\n');

  mkdirSync(join(path, 'source'));
  git(join(path, 'source'), 'init', '-b', 'main');
  git(join(path, 'source'), 'commit', '--allow-empty', '-m', 'Start');
  const install = { type: 'git', url: join(path, 'source'), ref: 'main', bootstrap: ['echo built > server'] };
  const transport = { type: 'stdio', command: '${INSTALL_DIR}/server' };
  write(
    'manifest.yaml',
    JSON.stringify({ manifest_version: 1, name: 'own', description: 'Own', transport, install }),
  );
  expect(await roost(['install', 'manifest.yaml'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('$ echo built'),
  });
  expect(existsSync(join(path, 'mcp-installs'))).toBe(false);
  await roost(['install', 'manifest.yaml', '--yes']);
  expect(read('mcp-installs/own/server')).toBe('built\n');
  expect(servers()).toMatchObject({
    neon: { auth: 'oauth', tools: { exclude: expect.arrayContaining(['query_logs']) } },
    old: { transport: 'sse', enabled: false },
    own: { command: join(path, 'mcp-installs/own/server') },
  });
});

test('`audit` finds what is exposed now and in the history, and prints no secret', async () => {
  const { roost, path, write } = scratchHermesFolder(
    'mcp_servers:\n  gone: {url: "https://example.com/?api_key=hunter2"}\n',
  );
  git(path, 'init');
  git(path, 'add', '.');
  git(path, 'commit', '-m', 'Start');
  write('.env', 'KEY=hunter2', 0o644);
  write(
    'config.yaml',
    `mcp_servers:
  fine: {url: "https://example.com", auth: oauth, headers: {Authorization: "Bearer \${KEY}"}, client_cert: c.pem, client_key: k.pem}
  web: {url: "http://example.com", ssl_verify: no, headers: {X-Api-Key: hunter2}}
  local: {command: x, args: [--token, hunter2, "postgres://u:hunter2@db/x"], env: {MAX_TOKENS: 5, GITHUB_TOKEN: hunter2}}`,
  );
  const result = await roost(['audit', '--json']);
  expect(
    result
      .json()
      .map(({ name, kind, commit }) => `${name} ${kind}${commit ? ' in history' : ''}`)
      .sort(),
  ).toEqual([
    `${path}/.env loose_permissions`,
    'gone literal_secret in history',
    ...Array(3).fill('local literal_secret'),
    'web literal_secret',
    'web plain_http',
    'web verification_off',
  ]);
  expect(result).toMatchObject({ code: 1, all: expect.not.stringContaining('hunter2') });
});

test('`watch` follows edits, and keeps the last good entries while the file is faulty', async () => {
  const entry = (name) =>
    `  ${name}: { url: "${server.url}", headers: { Authorization: ${JSON.stringify(`Bearer ${token}`)} } }\n`;
  const { roost, write } = scratchHermesFolder(`mcp_servers:\n${entry('first')}`);
  const { printed } = roost(['watch']);
  await expect.poll(printed).toContain('1 of 1 servers ready, with 2 tools');
  write('config.yaml', 'mcp_servers: [');
  await expect.poll(printed).toMatch(/✗ .*config.yaml[^]*1 of 1 servers ready/);
  write('config.yaml', `mcp_servers:\n${entry('second')}`);
  await expect.poll(printed).toContain('added: second\nremoved: first');
});
