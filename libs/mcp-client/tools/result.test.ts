import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { keepInFolder } from '../local/files.ts';
import { ResultShelf } from './result-shelf.ts';
import { resultText, shapeResult } from './result.ts';

const text = (value: string) => ({ type: 'text' as const, text: value });
const shaped = async (...content) => (await shapeResult({ content })).content;
const svg = '<svg xmlns="http://www.w3.org/2000/svg"/>';

test.each([
  [
    { type: 'resource', resource: { uri: 'file:///a.md', mimeType: 'text/markdown', text: 'Body' } },
    ['file:///a.md', 'text/markdown', 'Body'],
  ],
  [
    { type: 'resource', resource: { uri: 'x:1', mimeType: 'application/json', blob: btoa('{"a":1}') } },
    ['x:1', '{"a":1}'],
  ],
  [{ type: 'resource_link', uri: 'x:2', name: 'Report' }, ['x:2', 'Report']],
  [{ type: 'image', mimeType: 'image/svg+xml', data: btoa(svg) }, [svg]],
  [{ type: 'image', mimeType: 'image/svg+xml', data: svg }, [svg]],
  [{ type: 'hologram', depth: 3 }, ['hologram', '"depth":3']],
  ['bare text', ['bare text']],
])('%j reaches the agent as text', async (block, expected) => {
  const content = await shaped(block);
  expect(content.map(({ type }) => type)).toEqual(['text']);
  for (const part of expected) expect(resultText({ content })).toContain(part);
});

test('an image gets its true type, and one that providers refuse becomes a file', async () => {
  const png = 'iVBORw0KGgoAAAAN';
  expect(
    await shaped({ type: 'image', mimeType: 'image/jpeg', data: `data:image/jpeg;base64,${png}` }),
  ).toEqual([{ type: 'image', mimeType: 'image/png', data: png }]);
  expect(await shaped({ type: 'image', mimeType: 'image/bmp', data: btoa('BM..') })).toMatchObject([
    { text: expect.stringContaining('image/bmp, 4 bytes') },
    { type: 'resource', resource: { blob: btoa('BM..') } },
  ]);
});

test('structured content appears exactly once', async () => {
  const structuredContent = { b: 1, a: 2 };
  const shown = async (...content) => resultText(await shapeResult({ content, structuredContent }));
  expect(await shown()).toBe('{"b":1,"a":2}');
  expect(await shown(text('{ "a": 2, "b": 1 }'))).toBe('{ "a": 2, "b": 1 }');
  expect(await shown(text('Found it'))).toBe('Found it\n{"b":1,"a":2}');
});

test('an error can be told in words alone', async () => {
  const failed = { isError: true, content: [text('No such row')] };
  expect(await shapeResult(failed)).toEqual(failed);
  expect(await shapeResult(failed, { errorsAsText: true })).toEqual({
    content: [text('The tool reported an error:'), text('No such row')],
  });
});

test('a 300 KB page is cut with a notice, and only its owner can read all the rest', async () => {
  const page = `x${'😀é'.repeat(100_000)}`;
  const shelf = new ResultShelf('read_more');
  let part = resultText(await shapeResult({ content: [text(page)] }, { keep: shelf.keeperFor('owner') }));
  let read = '';
  for (
    let notice;
    (notice = /\n\n\[Cut here, after \d+ of 300001 .* call read_more with (.*)\.\]$/.exec(part));
  ) {
    expect(part.isWellFormed()).toBe(true);
    read += part.slice(0, notice.index);
    const { id, offset } = JSON.parse(notice[1]);
    expect(shelf.read('stranger', id, offset)).toContain('no longer kept');
    part = shelf.read('owner', id, offset);
  }
  expect([read !== '', read + part === page]).toEqual([true, true]);
});

test('the rest can be kept in a file, and with nowhere to keep it nothing is cut', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'roost-mcp-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const result = { content: [text('0123456789')] };
  const shown = resultText(await shapeResult(result, { maxCharacters: 4, keep: keepInFolder(folder) }));
  expect(await readFile(/^0123\n.* is in (.*)\.\]$/s.exec(shown)![1]!, 'utf8')).toBe('0123456789');
  expect(await shapeResult(result, { maxCharacters: 4 })).toEqual(result);
});

test('a full shelf forgets the oldest results, and never shows one text for another', () => {
  const text = fc.string({
    unit: fc.constantFrom('a', 'b', 'é', '😀'),
    minLength: 1,
    maxLength: 40,
    size: 'max',
  });
  const property = fc.property(fc.array(text, { maxLength: 30, size: 'max' }), (texts) => {
    const shelf = new ResultShelf('read_more', 200);
    const ids = texts.map((each) => /"id":"(.*?)"/.exec(shelf.keeperFor('owner')(each, 0) as string)![1]!);
    const read = ids.map((id) => shelf.read('owner', id, 0));
    const gone = read.filter((each) => each.includes('no longer kept')).length;
    expect(read.slice(gone)).toEqual(texts.slice(gone));
    expect(gone).toBeLessThanOrEqual(Math.max(0, texts.length - 1));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a result is kept for an hour', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const shelf = new ResultShelf('read_more');
  const keep = (text) => /"id":"(.*?)"/.exec(shelf.keeperFor('owner')(text, 0) as string)![1]!;
  const first = keep('first');
  vi.advanceTimersByTime(40 * 60_000);
  const second = keep('second');
  vi.advanceTimersByTime(40 * 60_000);
  expect([first, second].map((id) => shelf.read('owner', id, 0))).toEqual([
    expect.stringContaining('no longer'),
    'second',
  ]);
  vi.advanceTimersByTime(40 * 60_000);
  expect(shelf.read('owner', keep('third'), 0)).toBe('third');
});
