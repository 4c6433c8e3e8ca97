import { expect, test } from 'vitest';
import { redact } from './redact.ts';

test.for([
  { headers: { Authorization: 'planted' } },
  { nested: [{ api_key: { value: 'planted' } }] },
  { command: 'curl -H "Authorization: Bearer planted-value" https://example.com' },
  { command: 'export DB_PASSWORD="a planted one"' },
  { url: 'postgres://owner:planted@example.com/db' },
  { body: 'The password is planted' },
  JSON.stringify({ command: 'echo \'{"secret": "planted"}\'' }),
  `${'word '.repeat(197)} planted${'x1'.repeat(20)}`,
])('a secret is hidden: %#', (detail) => expect(redact(detail)).not.toContain('planted'));

test('ordinary arguments and ids are kept', () => {
  const input = { to: 'a@example.com', id: '0192b1c2-3d4e-7f60-8a9b-0c1d2e3f4a5b', limit: 5 };
  expect(JSON.parse(redact(input))).toEqual(input);
});
