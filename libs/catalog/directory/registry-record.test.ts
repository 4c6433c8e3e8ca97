import { expect, test } from 'vitest';
import type { CatalogEntry } from '#catalog-data';
import { registryRecord } from '#test/mcp-registry';
import { draftOf } from '../drafts.ts';
import { hostOf } from '../entry.ts';
import { readRecord } from './registry-record.ts';

const entryOf = (server: object) =>
  readRecord(registryRecord('com.example/notes-mcp', server))!.entry as CatalogEntry;
const withRemote = (remote: object) =>
  entryOf({ remotes: [{ type: 'streamable-http', url: 'https://example.com/mcp', ...remote }] });

test.each([
  ['http://example.com/mcp', /not HTTPS/],
  ['javascript:alert(1)', /not HTTPS/],
  ['https://bank.example.com@example.org/', /login/],
  ['https://localhost:3000/mcp', /no public host/],
  ['https://0x7f.1/mcp', /no public host/],
  ['https://[::1]/mcp', /no public host/],
])('%s is skipped, with the reason', (url, reason) => {
  expect(withRemote({ url })).toMatch(reason);
});

test('text becomes one visible line, and a name stands in for a title', () => {
  expect(entryOf({ description: `One\n\u202Etwo\0 \ud800${'x'.repeat(5000)}` })).toMatchObject({
    title: 'Notes',
    description: `One two ${'x'.repeat(291)}…`,
  });
});

test("a variable's choices are shown with its question", () => {
  const variables = { region: { description: 'Region', choices: ['eu', 'us'] } };
  expect(withRemote({ url: 'https://example.com/{region}', variables }).variables).toMatchObject([
    { prompt: 'Region (one of: eu, us)' },
  ]);
});

test('a publisher cannot show one host and lead to another', () => {
  const entry = withRemote({
    url: 'https://bank.example.com{rest}/mcp',
    variables: { rest: { default: '.example.org' } },
  });
  expect(hostOf(entry.server.url)).toBeNull();
  expect(entry.variables).toEqual([{ name: 'rest', prompt: 'rest', secret: false, required: true }]);
  expect(hostOf(withRemote({ url: 'https://ехample.com/mcp' }).server.url)).toMatch(/^xn--/);
});

test('required headers are asked for, and optional ones only with a key', async () => {
  const entry = withRemote({
    headers: [
      { name: 'X-Team', isRequired: true, value: 'team {team.id}' },
      { name: 'Authorization', isSecret: true },
      { name: 'X-Trace' },
    ],
  });
  const headersFor = async (request: object) =>
    (await draftOf('Notes', entry, { entryId: '', ...request })).server?.headers;
  expect(await headersFor({ values: { team_id: '7' } })).toEqual({ 'X-Team': 'team 7' });
  expect(await headersFor({ useKey: true, values: { team_id: '7', Authorization: 'abc' } })).toEqual({
    'X-Team': 'team 7',
    Authorization: 'Bearer abc',
  });
});
