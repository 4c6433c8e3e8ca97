import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { operationName, operationsCalledIn } from '#test/api-calls';

const document = JSON.parse(readFileSync('libs/api-client/generated/openapi.json', 'utf8'));
const operations = Object.entries<Record<string, any>>(document.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, details]) => ({ name: short(operationName(method, path)), details })),
);

/** `~` stands for a workspace's path. */
function short(name: string) {
  return name.replace('/api/workspaces/{}/', '~/');
}

/** What the workspace calls and the CLI does not, by the reason. */
const WITHOUT_COMMAND = {
  'a sign-in is bound to the browser that begins it': [
    'GET /api/auth/sso',
    'POST /api/auth/sso',
    'GET /api/me/sso',
    'POST /api/me/sso',
    'POST ~/connections/{}/sign-in',
  ],
  "an MCP client's consent page; `roost mcp clients create` grants the same": [
    'GET /api/me/mcp-consent',
    'POST ~/bots/{}/mcp/consent',
    'GET ~/bots/{}/mcp',
  ],
  '`roost login` takes the invitation itself': ['POST /api/invitations/preview'],
  'for visitors with no account; `roost apps search` lists the same': ['GET /api/catalog'],
  '`roost mcp add` and `import` read the entry on this machine, and use the route for imports': [
    'POST ~/connections',
    'POST ~/connections/preview',
  ],
  '`roost approvals allow` takes several ids': ['POST ~/approvals/decisions'],
  '`roost files download BOT PATH -` prints the file': ['GET ~/bots/{}/files/preview'],
  '`roost skills upload` takes a SKILL.md': ['POST ~/bots/{}/skills'],
  'the list that a command prints has the same': ['GET /api/admin/workspaces/{}', 'GET ~/upcoming-schedules'],
};

test('whatever the workspace does, a command does too', () => {
  const [web, cli] = ['apps/web', 'apps/cli'].map((folder) => [...operationsCalledIn(folder)].map(short));
  const ofWeb = operations.map(({ name }) => name).filter((name) => web.includes(name));
  expect(ofWeb.length).toBeGreaterThan(200);
  expect(ofWeb.filter((name) => !cli.includes(name)).sort()).toEqual(
    Object.values(WITHOUT_COMMAND).flat().sort(),
  );
});

test('every list has a cursor, or a limit that the manual states', () => {
  const rows = readFileSync('docs/api.md', 'utf8').split('## Lists')[1].split('\n## ')[0];
  const stated = [...rows.matchAll(/^\| (`.*?) \|/gm)].flatMap(([, cell]) =>
    [...cell.matchAll(/`(.+?)`/g)].map(([, end]) => end),
  );
  const unpaged = operations.filter(({ name, details }) => {
    const schema = details.responses[200]?.content?.['application/json']?.schema;
    const { properties } = document.components.schemas[schema?.$ref?.split('/').at(-1)] ?? schema ?? {};
    const takesCursor = details.parameters.some((parameter) => parameter.name === 'cursor');
    return name.startsWith('GET') && properties?.items && !(properties.nextCursor && takesCursor);
  });
  const isNamedBy = (name: string, end: string) => name.replaceAll('/{}', '').endsWith(`/${end}`);
  expect(
    unpaged.map(({ name }) => name).filter((name) => !stated.some((end) => isNamedBy(name, end))),
  ).toEqual([]);
  expect(
    stated.filter((end) => !unpaged.some(({ name }) => isNamedBy(name, end))),
    'stale rows',
  ).toEqual([]);
});

test('every operation describes its errors with the one shape', () => {
  const shapeOf = ({ responses }) => responses.default?.content['application/json'].schema.$ref;
  expect(operations.filter(({ details }) => shapeOf(details) !== '#/components/schemas/ErrorBody')).toEqual(
    [],
  );
});
