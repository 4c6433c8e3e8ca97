import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { startAuthorizationServer } from '#test/authorization-server';
import { hermesProgram, scratchHermesFolder } from '#test/hermes-folder';
import { startMcpServer } from '#test/mcp-servers';
import { packagePath } from '#toolchain';

const hermes = await hermesProgram();
const vendor = await startAuthorizationServer();
afterAll(() => vendor.close());
const CONFIG = `mcp_servers:\n  notes:\n    url: ${vendor.mcpUrl}\n    auth: oauth\n`;

function setUp(config = CONFIG) {
  const folder = scratchHermesFolder(config);
  const file = 'mcp-tokens/notes.json';
  return {
    ...folder,
    whoami: async () => (await folder.roost(['call', 'notes', 'whoami'])).all.trim(),
    signIn: async (args = ['login', 'notes']) => {
      const login = folder.roost(args);
      const callback = await vendor.approve(await login.link());
      if (callback.origin !== vendor.issuer) await fetch(callback);
      expect(await login).toMatchObject({ code: 0 });
    },
    expire: async () => {
      await vendor.expireAccessTokens();
      folder.write(
        file,
        JSON.stringify({ ...JSON.parse(folder.read(file)), expires_at: Date.now() / 1000 - 3600 }),
      );
      vendor.counts.refreshes = 0;
    },
  };
}

test('Hermes uses and refreshes the tokens of `add`, and Roost carries on from there', async () => {
  const { signIn, expire, whoami, start, roost, path } = setUp('');
  await signIn(['add', 'notes', '--url', vendor.mcpUrl, '--auth', 'oauth', '--yes']);
  const tokens = join(path, 'mcp-tokens');
  expect(readdirSync(tokens).map((name) => statSync(join(tokens, name)).mode & 0o777)).toEqual(
    Array(4).fill(0o600),
  );
  await expire();
  expect((await start(hermes, ['mcp', 'test', 'notes'], '')).stdout).toContain('Tools discovered: 2');
  expect(vendor.counts.refreshes).toBe(1);
  await expire();
  expect(await whoami()).toBe('owner');

  await roost(['remove', 'notes']);
  expect(readdirSync(tokens)).toEqual([]);
  expect(vendor.counts.revocations).toBe(1);
});

test("Roost uses and refreshes the tokens of Hermes's login, for that address only", async () => {
  const { start, env, expire, whoami, write } = setUp();
  // Hermes signs in only on a terminal, and opens a browser unless it is remote.
  env.SSH_CLIENT = '127.0.0.1 1 22';
  const onTerminal = ['-c', 'import pty, sys; pty.spawn(sys.argv[1:])', hermes, 'mcp', 'login', 'notes'];
  const login = start(join(hermes, '../python'), onTerminal);
  await fetch(await vendor.approve(await login.link(), 'colleague'));
  await login;
  await expire();
  expect(await whoami()).toBe('colleague');

  const open = await startMcpServer();
  write('config.yaml', CONFIG.replace(vendor.mcpUrl, open.url));
  await whoami();
  await open.close();
  expect(new Set(open.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([undefined]));
});

test('twenty callers in several processes cause one refresh at an expiry', async () => {
  const { signIn, expire, start, whoami } = setUp();
  await signIn();
  await expire();
  const caller = `
    const { HermesFolder, localNetwork, OAuthCredentials } = await import(${JSON.stringify(packagePath('dist/libs/mcp-client/index.js'))});
    const [url, network] = [process.argv[1], await localNetwork({})];
    const header = () => new OAuthCredentials({ url }, { network, store: new HermesFolder(process.env).tokenStore('notes', url) }).authorization();
    const headers = Promise.all(Array.from({ length: 5 }, header));
    console.error('http://127.0.0.1/started');
    console.log(JSON.stringify(await headers));`;
  const callers = Array.from({ length: 4 }, () =>
    start(process.execPath, ['--input-type=module', '-e', caller, vendor.mcpUrl]),
  );
  // The first refresh is held until every process has found the token expired.
  const allStarted = Promise.all(callers.map(({ link }) => link()));
  vendor.intercept = async (_ctx, next) => {
    await allStarted;
    await next();
  };
  const headers = (await Promise.all(callers)).flatMap((result) => result.json());
  vendor.intercept = undefined;
  expect([headers.length, new Set(headers).size, vendor.counts.refreshes]).toEqual([20, 1, 1]);
  expect(await whoami()).toBe('owner');
});

test('a refused sign-in keeps the old tokens; after revocation calls fail closed until a pasted redirect', async () => {
  const { signIn, whoami, roost } = setUp();
  await signIn();
  const refused = roost(['reauth', '--all']);
  await fetch(await vendor.deny(await refused.link()));
  expect((await refused).code).toBe(1);
  expect(await whoami()).toBe('owner');

  await vendor.revokeAll();
  expect(await whoami()).toContain('roost mcp login notes');
  expect(await roost(['test', 'notes'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('roost mcp login notes'),
  });

  const pasted = roost(['login', 'notes']);
  pasted.type('something else');
  pasted.type((await vendor.approve(await pasted.link(), 'colleague')).href);
  expect(await pasted).toMatchObject({ code: 0, stdout: expect.stringContaining('ssh -N -L') });
  expect(await whoami()).toBe('colleague');
});

test('the device flow gives tokens that Hermes reads', async () => {
  const { signIn, start } = setUp();
  await signIn(['login', 'notes', '--flow', 'device']);
  expect((await start(hermes, ['mcp', 'test', 'notes'], '')).stdout).toContain('Tools discovered: 2');
});
