import { afterAll, expect, onTestFinished, test } from 'vitest';
import { startAuthorizationServer } from '#test/authorization-server';
import { checkScreen, startBrowser } from '#test/browser';
import { cliFor } from '#test/cli';
import { allowHosts, connect, openSession, signIn } from '#test/connections';
import { startEverything } from '#test/mcp-servers';
import { call, say } from '#test/scripted-model';
import { createBot, startWorld } from '#test/world';

const [world, vendor] = await Promise.all([startWorld({ workers: 2 }), startAuthorizationServer()]);
afterAll(() => Promise.all([world.close(), vendor.close()]));
const browser = await startBrowser(world.url);
afterAll(() => browser.close());
const owner = await world.signUp();
await allowHosts(world, owner, vendor.mcpUrl, vendor.issuer);
const approve = (link: string) => vendor.approve(link);
const addNotes = (botIds: string[] = []) =>
  connect(owner, { name: 'notes', server: { url: vendor.mcpUrl }, trusted: true, botIds });
const tokensOf = ({ id }) => world.sql('SELECT * FROM connection_tokens WHERE connection_id = $1', [id]);

test('a refused, foreign or replayed answer says so and stores nothing', async () => {
  const notes = await addNotes();
  expect(notes).toMatchObject({ auth: 'oauth', status: 'needs_sign_in' });
  const [first, another] = await Promise.all([openSession(world, owner), openSession(world, owner)]);
  expect(await first.returnTo(await vendor.deny(await first.begin(notes)))).toBe('sign_in_denied');
  const stray = await approve(await first.begin(notes));
  expect(await another.returnTo(stray)).toBe('sign_in_other_browser');
  expect(await first.returnTo(stray)).toBe('sign_in_used');
  const outdated = await approve(await first.begin(notes));
  await notes.change({ name: 'renamed' });
  expect(await first.returnTo(outdated)).toBe('connection_changed');
  expect(await tokensOf(notes)).toEqual([]);

  const good = await approve(await first.begin(notes));
  expect(await first.returnTo(good)).toBe('done');
  expect(await first.returnTo(good)).toBe('sign_in_used');
  expect((await notes.checked()).status).toBe('connected');
  expect(vendor.counts.registrations).toBe(1);

  await notes.change({ server: { url: `${vendor.mcpUrl}?moved`, oauth: {} } });
  expect(vendor.counts.revocations).toBe(1);
  expect(await tokensOf(notes)).toEqual([]);

  await notes.change({ server: { url: vendor.mcpUrl, oauth: {} } });
  await signIn(world, owner, notes, approve);
  await notes.remove();
  expect(vendor.counts.revocations).toBe(2);
  expect(await tokensOf(notes)).toEqual([]);
});

test('twenty calls on two workers at one expiry cause one refresh, and a revoked sign-in needs its owner', async () => {
  const bots = [await createBot(owner), await createBot(owner)];
  // An expired lease says which worker has a bot's home, and so where the bot goes.
  const workers = await world.sql('SELECT id FROM workers');
  for (const [index, bot] of bots.entries()) {
    await world.sql('INSERT INTO bot_leases VALUES ($1, $2, $3, 1, now())', [
      owner.workspaceId,
      bot.id,
      workers[index].id,
    ]);
  }
  const notes = await addNotes(bots.map(({ id }) => id));
  await signIn(world, owner, notes, approve);
  await vendor.expireAccessTokens();
  const results = await Promise.all(
    Array.from({ length: 20 }, (_, index) => notes.call(bots[index % 2]!, 'whoami')),
  );
  expect(new Set(results.map(({ content }) => content[0]!.text))).toEqual(new Set(['owner']));
  expect(await world.sql('SELECT DISTINCT worker_id FROM bot_leases')).toHaveLength(2);
  expect(vendor.counts.refreshes).toBe(1);

  await vendor.revokeAll();
  world.model.when('who-am-i', [call('mcp__notes__whoami', {}), say('Done.')]);
  const chat = await bots[0]!.startChat();
  expect((await chat.ask('who-am-i')).tools).toMatchObject([
    { state: 'failed', errorCode: 'sign_in_required' },
  ]);
  expect((await notes.show()).status).toBe('needs_sign_in');
  await signIn(world, owner, notes, approve);
  world.model.when('once-more', [call('mcp__notes__whoami', {}), say('Done.')]);
  expect((await chat.ask('once-more')).tools).toMatchObject([{ state: 'succeeded', output: 'owner' }]);
});

test("the customer's own client signs in, and its token is renewed ahead of expiry with no call", async () => {
  const own = {
    client_id: 'own',
    client_secret: 'own-secret',
    redirect_uris: [`${world.url}/api/oauth/callback`],
    grant_types: ['authorization_code', 'refresh_token'],
  };
  const brief = await startAuthorizationServer({
    accessTokenSeconds: 6,
    registration: false,
    clients: [own],
  });
  await allowHosts(world, owner, brief.mcpUrl, brief.issuer);
  const notes = await connect(owner, {
    name: 'brief',
    server: { url: brief.mcpUrl, oauth: { clientId: 'own', clientSecret: 'own-secret' } },
  });
  await signIn(world, owner, notes, (link) => brief.approve(link));
  const before = brief.counts.refreshes;
  await expect.poll(() => brief.counts.refreshes).toBeGreaterThan(before);
  await notes.remove();
  await brief.close();
});

test('the client metadata document names the one callback', async () => {
  const address = `${world.url}/api/oauth/client.json`;
  expect(await (await fetch(address)).json()).toMatchObject({
    client_id: address,
    redirect_uris: [`${world.url}/api/oauth/callback`],
  });
});

test('in a browser: connect, sign in through the pop-up, and mend the sign-in from a stalled call', async () => {
  const person = await world.signUp('visitor');
  await allowHosts(world, person, vendor.mcpUrl, vendor.issuer);
  const bot = await createBot(person);
  const page = await browser.signedIn(person, `/bots/${bot.id}/tools`);
  const press = (name: string | RegExp, on = page) => on.getByRole('button', { name, exact: true }).click();
  const openVendor = async () =>
    (await Promise.all([page.waitForEvent('popup'), press(/^Sign in to 127/)]))[0];

  await press('Add a connection');
  await page.getByLabel('Name', { exact: true }).fill('notes');
  await page.getByLabel('Address', { exact: true }).fill(vendor.mcpUrl);
  await page.getByLabel('Trust this server').check();
  await checkScreen(page, 'connections-add');
  await press('Connect');
  const closed = await openVendor();
  await closed.getByRole('button', { name: 'Allow' }).waitFor();
  await closed.close();
  await page.getByText('The sign-in window seems to be closed').waitFor();
  const refused = await openVendor();
  await press('Deny', refused);
  await refused.getByText('Access was not granted.').waitFor();
  await page.getByText('Access was not granted, so nothing was saved.').waitFor();
  await press('Allow', await openVendor());
  await page.getByText('Connected, with 2 tools').waitFor();
  await checkScreen(page, 'connections-connected');
  await press('Done');
  await checkScreen(page, 'connections-of-bot');

  await vendor.revokeAll();
  world.model.when('stalled-call', [call('mcp__notes__whoami', {}), say('Please sign in again.')]);
  const chat = await bot.startChat();
  await chat.ask('stalled-call');
  await page.goto(`/w/${person.workspaceId}/bots/${bot.id}/c/${chat.id}`);
  await page.getByRole('button', { name: /^Sign in to 127/ }).waitFor();
  await press('1 app');
  await page.getByText('Needs you').first().waitFor();
  await checkScreen(page, 'connections-stalled');
  await page.keyboard.press('Escape');
  await press('Allow', await openVendor());
  await page.getByText('notes is signed in.').waitFor();

  const login = cliFor(world, person).start(['mcp', 'login', 'notes', '--bot', bot.id, '--no-browser']);
  const link = () => /http\S+/.exec(login.output.stdout + login.output.stderr)?.[0];
  await expect.poll(link).toContain('/connections/');
  await page.goto(link()!);
  await press('Allow', (await Promise.all([page.waitForEvent('popup'), press('Sign in again')]))[0]);
  expect(await login.finished).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Signed in to notes'),
  });
  await page.getByRole('switch', { name: 'write_note' }).click();
  await page.getByRole('switch', { name: 'write_note', checked: false }).waitFor();
  await page.setViewportSize({ width: 1280, height: 2300 });
  await checkScreen(page, 'connections-one');
});

test('in a browser: a pasted block asks for its variable and its file', async () => {
  const everything = await startEverything();
  onTestFinished(() => everything.close());
  await allowHosts(world, owner, everything.url);
  const page = await browser.signedIn(owner, '/connections');
  await page.getByRole('button', { name: 'Add a connection' }).click();
  await page.getByRole('tab', { name: 'Paste a block' }).click();
  const entry = { url: everything.url, headers: { Authorization: 'Bearer ${KEY}' }, ssl_verify: '~/ca.pem' };
  await page
    .getByLabel('Configuration')
    .fill(JSON.stringify({ mcpServers: { pasted: entry, boxed: { command: 'docker' } } }));
  await page.getByRole('button', { name: 'Read it' }).click();
  await page.getByLabel('KEY', { exact: true }).fill(everything.token);
  await page
    .getByLabel('~/ca.pem')
    .setInputFiles({ name: 'ca.pem', mimeType: 'text/plain', buffer: Buffer.from(everything.ca!) });
  await checkScreen(page, 'connections-paste');
  await page.getByRole('button', { name: 'Connect 1 server' }).click();
  await page.getByText(/^Connected, with \d+ tools/).waitFor();
  await page.getByRole('button', { name: 'Done' }).click();
  await checkScreen(page, 'connections');

  await page.getByRole('link', { name: /pasted/ }).click();
  await page.getByLabel('Remove the saved headers').check();
  await page.getByRole('button', { name: 'Save and test' }).click();
  await page
    .getByText(/HTTP 401/)
    .first()
    .waitFor();
  expect(await page.getByLabel(/^Remove the saved/).count()).toBe(1);
});
