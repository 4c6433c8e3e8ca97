import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CHANGE_WORDS } from './change-words.ts';
import { describeChange } from './describe-change.ts';

const describe = (method: string, route: string, more = {}) =>
  describeChange({ method, route, params: {}, fields: [], reply: undefined, ...more });

test('a change is a sentence, with the names of what was set', () => {
  const more = {
    params: { connectionId: 'c1' },
    fields: ['name', 'timeoutSeconds'],
    reply: { name: 'Mail' },
  };
  expect(describe('PATCH', 'connections/:connectionId', more)).toEqual({
    name: 'Changed the connection "Mail"',
    detail: 'Set name and timeout seconds. The connection is c1.',
  });
  expect(describe('PATCH', 'connections/:connectionId')?.name).toBe('Changed the connection');
  expect(describe('DELETE', 'bots/:botId/variables/:variable', { params: { variable: 'CITY' } })?.name).toBe(
    'Removed the variable "CITY"',
  );
});

test('messages and previews are no changes, but an unlisted route is one', () => {
  expect(describe('POST', 'conversations/:conversationId/runs')).toBeUndefined();
  expect(describe('POST', 'connections/preview')).toBeUndefined();
  expect(describe('PUT', 'bots/:botId/nest-box')?.name).toBe('Made a change under bots nest box');
});

test('every route that has words exists', () => {
  const { paths } = JSON.parse(readFileSync('libs/api-client/generated/openapi.json', 'utf8'));
  const routes = Object.entries<object>(paths).flatMap(([path, methods]) => {
    const route = path.replace(/^\/api\/(workspaces\/{workspaceId}\/)?/, '').replace(/{(\w+)}/g, ':$1');
    return Object.keys(methods).map((method) => `${method.toUpperCase()} ${route}`);
  });
  expect(Object.keys(CHANGE_WORDS).filter((route) => !routes.includes(route))).toEqual([]);
});
