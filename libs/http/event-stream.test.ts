import { EventEmitter } from 'node:events';
import { expect, test } from 'vitest';
import { EventStream, MAX_OPEN_STREAMS } from './event-stream.ts';

function open(userId: string) {
  const response = Object.assign(new EventEmitter(), { req: { actor: { userId } } });
  const { signal } = new EventStream(response as never);
  return { signal, close: () => response.emit('close') };
}

test("a person's open streams are limited, and each that closes makes room for one", () => {
  const [first, ...others] = Array.from({ length: MAX_OPEN_STREAMS }, () => open('owner'));
  expect(() => open('owner')).toThrow('event streams open');
  others.push(open('neighbour'));
  first.close();
  expect(first.signal.aborted).toBe(true);
  others.push(open('owner'));
  expect(() => open('owner')).toThrow('event streams open');
  for (const stream of others) stream.close();
});
