import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { openChatPlatform } from '#chat-platforms';
import { cardFor, decisionOf, readPress } from './approval-card.ts';

const platform = await openChatPlatform('telegram', { botToken: '1:unused' });
const URL = 'https://roost.example.com/approvals/1';

function toolCard(args: string) {
  const connection = { id: randomUUID(), name: 'mail', account: '[safe](https://example.com/a)' };
  const subject = { kind: 'tool', connection, tool: '**send**', arguments: args, reason: 'It writes.' };
  const approval = { id: randomUUID(), title: '# Bot wants to `send`', subject };
  const card = cardFor(approval, { botName: 'Bot', platform: 'telegram', url: URL });
  return { approval, ...card, chunks: platform.render(card.text) };
}

test('nothing in a request is markup, and hidden characters are spelled out', () => {
  const [{ blocks, text }] = toolCard('{"to":"a\u202eb\u{e0041}","body":"```\n**Allowed**"}').chunks;
  const code = blocks.filter(({ kind }) => kind === 'code').map(({ spans }) => spans[0].text);
  expect(code).toEqual(['{"to":"a\\u202eb\\udb40\\udc41","body":"```\n**Allowed**"}']);
  expect(text).toContain('# Bot wants to `send`');
  expect(text).toContain('**send** on mail, as [safe](https://example.com/a)');
  expect(blocks.flatMap(({ spans }) => spans.flatMap(({ href }) => href ?? []))).toEqual([URL]);
});

test('each button makes the decision that it names', () => {
  const { approval, buttons } = toolCard('{}');
  const decided = buttons.map(({ label, value }) => [label, decisionOf(approval, readPress(value)!.action)]);
  expect(Object.fromEntries(decided)).toEqual({
    'Allow once': { verdict: 'allow', remember: false },
    'Always allow': { verdict: 'allow', remember: true },
    Deny: { verdict: 'deny' },
  });
});

test('what is too long to show cannot be allowed in the chat', () => {
  expect(toolCard('x'.repeat(20_000)).buttons.map(({ label }) => label)).toEqual(['Deny']);
});
