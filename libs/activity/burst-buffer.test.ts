import { expect, test } from 'vitest';
import { BurstBuffer } from './burst-buffer.ts';

test('a flood is counted in full but kept small, and costs another bot none of its detail', () => {
  const buffer = new BurstBuffer();
  const entry = { workspaceId: 'workspace', kind: 'host', outcome: 'refused', detail: 'why' } as const;
  for (let index = 0; index < 15_000; index++)
    buffer.add({ ...entry, botId: 'flooding', name: `host-${index}` });
  buffer.add({ ...entry, botId: 'quiet', name: 'example.com' });

  const entries = buffer.take();
  expect(entries.length).toBeLessThan(100);
  expect(entries.reduce((sum, { count }) => sum + count, 0)).toBe(15_001);
  expect(entries.at(-1)).toMatchObject({ botId: 'quiet', detail: 'why' });
  expect(buffer.take()).toEqual([]);
});
