import { expect, onTestFinished, test, vi } from 'vitest';
import { Redactor } from '../redactor.ts';
import { statusFailure } from './http-failures.ts';

test.each([
  ['120', 120],
  ['1.5', 2],
  ['Sat, 02 Jan 2027 12:01:30 GMT', 90],
  ['Sat, 02 Jan 2027 11:00:00 GMT', undefined],
  ['soon', undefined],
  [undefined, undefined],
])('Retry-After %s means a wait of %s seconds', (value, seconds) => {
  vi.useFakeTimers({ now: Date.parse('2027-01-02T12:00:00Z') });
  onTestFinished(() => void vi.useRealTimers());
  const url = new URL('https://mcp.example.com/mcp');
  const reply = { url, status: 429, headers: { 'retry-after': value }, type: 'text/plain', text: '' };
  const failure = statusFailure(reply, false, new Redactor({ transport: 'http', url: url.href }));
  expect(failure).toMatchObject({ retryAfterSeconds: seconds, outcome: 'not_run' });
});
