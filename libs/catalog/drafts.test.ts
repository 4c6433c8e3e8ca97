import { expect, test } from 'vitest';
import { draftOf } from './drafts.ts';
import { SHIPPED_ENTRIES } from './entry.ts';

function draft(entryId: string, request: object) {
  return draftOf('Name', SHIPPED_ENTRIES.find(({ id }) => id === entryId)!.definition, {
    entryId,
    ...request,
  });
}

test('no two shipped entries share an id, and each becomes a connection', async () => {
  expect(new Set(SHIPPED_ENTRIES.map(({ id }) => id)).size).toBe(SHIPPED_ENTRIES.length);
  for (const { id, definition } of SHIPPED_ENTRIES) {
    const asked = definition.variables.filter((variable) => !variable.default);
    const values = Object.fromEntries(
      asked.map(({ name }) => [name, name.endsWith('URL') ? 'https://example.com:8443' : 'key']),
    );
    const mail = { address: 'owner@fastmail.com', password: 'password' };
    expect(JSON.stringify(await draft(id, { values, mail })), id).not.toContain('${');
  }
});

test.each([
  'https://n8n.example.com',
  ' https://n8n.example.com/ ',
  'https://n8n.example.com/mcp-server/http',
])('"%s" is the same n8n', async (N8N_URL) => {
  expect((await draft('n8n', { values: { N8N_URL, N8N_MCP_TOKEN: 'Bearer abc' } })).server).toEqual({
    url: 'https://n8n.example.com/mcp-server/http',
    headers: { Authorization: 'Bearer abc' },
  });
});

test("a database's host is made reachable, and its address is kept secret", async () => {
  const POSTGRES_URL = 'postgresql://reader:password@db.example.com/shop';
  expect(await draft('postgres', { values: { POSTGRES_URL } })).toMatchObject({
    server: { forwards: ['db.example.com:5432'] },
    secrets: [POSTGRES_URL],
  });
});
