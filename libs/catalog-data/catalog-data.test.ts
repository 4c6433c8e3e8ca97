import { expect, test } from 'vitest';
import { reviewedApps, reviewedTools, withKeyAlternative } from './index.ts';

const entries = [...reviewedApps(), ...reviewedTools()];

test('no two entries share an id or an address', () => {
  expect(new Set(entries.map((entry) => entry.id)).size).toBe(entries.length);
  expect(new Set(reviewedApps().map((entry) => entry.server.url)).size).toBe(reviewedApps().length);
});

test('every app has a fixed HTTPS address and a source', () => {
  for (const app of reviewedApps()) {
    expect(app.server.url, app.id).toMatch(/^https:\/\/[^$]+$/);
    expect(app.source, app.id).not.toBe('');
  }
});

test('an entry asks for exactly the variables that it uses, and says what it needs', () => {
  for (const entry of [...entries, ...entries.map(withKeyAlternative)]) {
    const used = [...JSON.stringify(entry.server).matchAll(/\$\{(\w+)\}/g)].map((match) => match[1]);
    expect(
      entry.variables.map((variable) => variable.name),
      entry.id,
    ).toEqual(used);
    expect(
      entry.variables.some((variable) => variable.secret),
      entry.id,
    ).toBe(entry.needs === 'key');
    expect(entry.server.auth === 'oauth', entry.id).toBe(!['key', 'nothing'].includes(entry.needs));
  }
});

test('GitHub also takes a personal token', () => {
  expect(withKeyAlternative(entries.find((entry) => entry.id === 'github')).server).toEqual({
    url: 'https://api.githubcopilot.com/mcp/',
    headers: { Authorization: 'Bearer ${MCP_GITHUB_API_KEY}' },
  });
});
