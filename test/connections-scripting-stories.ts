import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cliFor } from '#test/cli';
import { allowHosts, connect, grant, grantsOf } from '#test/connections';
import type { startEverything } from '#test/mcp-servers';
import { createBot, type World } from '#test/world';

/** Connections as a script drives them, through the API and the CLI. */
export function scriptingStories(
  world: World,
  { url, token, ca }: Awaited<ReturnType<typeof startEverything>>,
) {
  test('the list has pages and filters', async () => {
    const person = await world.signUp('lister');
    await allowHosts(world, person, url);
    const bot = await createBot(person);
    const [first] = [
      await connect(person, { name: 'a_b', server: { url, token, ca }, botIds: [bot.id] }),
      await connect(person, { name: 'axb', server: { url, token } }),
    ];
    const params = { path: { workspaceId: person.workspaceId } };
    const page = async (query) =>
      (await person.api.GET('/api/workspaces/{workspaceId}/connections', { params: { ...params, query } }))
        .data!;
    const { items, nextCursor: cursor } = await page({ limit: 1 });
    expect(items).toMatchObject([{ name: 'axb' }]);
    for (const query of [
      { cursor },
      { named: 'A_B' },
      { named: first.id },
      { bot: bot.id },
      { only: 'granted' },
    ])
      expect(await page(query)).toMatchObject({ items: [{ name: 'a_b' }], nextCursor: null });
    expect((await page({ only: 'needs_owner' })).items).toMatchObject([{ name: 'axb' }]);
    expect((await page({ entry: 'notion,linear' })).items).toEqual([]);
  });

  test('roost mcp works on a hosted bot', async () => {
    const person = await world.signUp('scripter');
    await allowHosts(world, person, url);
    const [bot, cli] = [await createBot(person), cliFor(world, person)];
    writeFileSync(join(cli.configDir, 'ca.pem'), ca!);
    const mcp = (words: string, input?: string) =>
      cli.run(['mcp', ...words.split(' '), '--bot', bot.id, '--json'], { input });
    const json = async (words: string, input?: string) => JSON.parse((await mcp(words, input)).stdout);
    const add = `add every --url ${url} --ca ca.pem --yes --token-stdin`;
    expect(await json(add, 'wrong')).toMatchObject({ ok: false, saved: false });
    expect(await world.sql('SELECT FROM connections WHERE owner_id = $1', [person.id])).toEqual([]);
    expect(await json(`${add} --trust`, token)).toMatchObject({ ok: true, saved: true });
    await mcp('configure every --include echo get-env');
    await cli.run(['policy', 'set', 'every', 'get-env', 'block']);
    expect(await json('list')).toMatchObject([
      { name: 'every', transport: 'http', enabled: true, include: ['echo', 'get-env'] },
    ]);
    expect((await json('test every')).tools).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ registeredAs: 'mcp__every__echo' }),
        expect.objectContaining({ name: 'get-sum', registeredAs: null }),
        expect.objectContaining({ name: 'get-env', registeredAs: null }),
      ]),
    );
    expect((await mcp('call every echo {"message":"hello"}')).stdout).toContain('hello');
    expect(await json('reload')).toMatchObject([{ status: 'connected' }]);
    expect(await json('audit')).toMatchObject([{ problem: expect.stringContaining('trusted') }]);
    const other = await createBot(person);
    await grant(person, { id: (await grantsOf(person, bot))[0]!.connectionId }, other);
    expect(await json('configure every --disable')).toMatchObject({ enabled: false });
    expect(await grantsOf(person, other)).toMatchObject([{ enabled: true, status: 'connected' }]);
    await mcp('remove every');
    expect((await mcp('test every')).code).toBe(3);

    const paste = (...names: string[]) =>
      mcp(
        'import --yes',
        JSON.stringify({ mcpServers: Object.fromEntries(names.map((name) => [name, { url }])) }),
      );
    const owned = () =>
      world.sql('SELECT id, name FROM connections WHERE owner_id = $1 ORDER BY id', [person.id]);
    await paste('first');
    const before = await owned();
    // The last two clash only once the first has been replaced.
    expect((await paste('first', 'a-b', 'a_b')).stdout).toContain('name_taken');
    // The bot would know it by the same name, but the CLI has not asked about that one.
    expect((await paste('First')).stdout).toContain('name_taken');
    expect(await owned()).toEqual(before);
    await paste('first', 'second');
    expect(await owned()).toMatchObject([before[0], { id: expect.not.stringMatching(before[1].id) }, {}]);
    expect(await grantsOf(person, bot)).toMatchObject([{ name: 'first' }, { name: 'second' }]);
    const [every, first, second] = await owned();
    await mcp(add.replace('every', 'second'), token);
    expect(await owned()).toEqual([
      every,
      first,
      { name: 'second', id: expect.not.stringMatching(second.id) },
    ]);
  });
}
