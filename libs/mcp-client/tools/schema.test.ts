import fc from 'fast-check';
import { expect, test } from 'vitest';
import { rewriteSchema } from './schema.ts';

const string = { type: 'string' };
const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest });

test.each([
  ['an array without items', { type: 'array' }, { type: 'array', items: {} }],
  ['a nullable array', { type: ['array', 'null'] }, { type: ['array', 'null'], items: {} }],
  [
    'an array in a union',
    { anyOf: [{ type: 'array' }, string] },
    { anyOf: [{ type: 'array', items: {} }, string] },
  ],
  ['a tuple', { type: 'array', items: [string] }, { type: 'array', items: { anyOf: [string] } }],
  ['a bare type name', 'string', string],
  [
    'an object without its type',
    { properties: { a: { ...string, required: true } } },
    object({ a: string }, { required: ['a'] }),
  ],
  [
    'a reference to an address',
    { $ref: 'https://example.com/s.json', description: 'd' },
    { description: 'd' },
  ],
  ['a reference to nothing', { $ref: '#/$defs/missing' }, {}],
  [
    'data that looks like a schema',
    { default: { type: 'array', $ref: 'x' } },
    { default: { type: 'array', $ref: 'x' } },
  ],
])('%s', (_name, given, expected) => {
  expect(rewriteSchema(object({ p: given }))).toEqual(object({ p: expected }));
});

test('a union at the root becomes one object that requires only what every branch does', () => {
  const branch = (kind, name) =>
    object({ kind: { const: kind }, [name]: string }, { required: ['kind', name] });
  const rewritten = rewriteSchema({
    oneOf: [branch('a', 'id'), { $ref: '#/definitions/b' }],
    definitions: { b: branch('b', 'url') },
  });
  const kind = { anyOf: [{ const: 'a' }, { const: 'b' }] };
  expect(rewritten).toEqual(
    object({ kind, id: string, url: string }, { required: ['kind'], $defs: { b: branch('b', 'url') } }),
  );
});

test('parameters named like keywords are left alone', () => {
  const keywords = ['properties', 'required', 'definitions', 'type', 'items', 'oneOf', '$ref', '__proto__'];
  const schema = object(Object.fromEntries(keywords.map((name) => [name, string])), { required: keywords });
  expect(JSON.stringify(rewriteSchema(object({ inner: schema })))).toBe(
    JSON.stringify(object({ inner: schema })),
  );
  expect(JSON.stringify(rewriteSchema(schema))).toBe(JSON.stringify(schema));
});

test('any schema becomes one that strict providers accept, and is then left as it is', () => {
  const key = fc.constantFrom('a', 'b', 'properties', 'required', 'definitions', 'items');
  const junk = fc.jsonValue({ maxDepth: 1 });
  const { schema } = fc.letrec((tie) => {
    const [map, list] = [
      fc.dictionary(key, tie('schema'), { maxKeys: 2 }),
      fc.array(tie('schema'), { maxLength: 2 }),
    ];
    const keywords = {
      type: fc.constantFrom('object', 'array', 'string', 'any', ['array', 'null'], 5),
      properties: fc.oneof(map, junk),
      required: fc.oneof(fc.array(key), junk),
      items: fc.oneof(tie('schema'), list),
      oneOf: list,
      allOf: list,
      definitions: map,
      $ref: fc.constantFrom(
        '#',
        '#/definitions/a',
        '#/properties/a',
        '#/oneOf/0',
        'https://example.com/s',
        3,
      ),
    };
    return {
      schema: fc.oneof({ maxDepth: 3, depthIdentifier: 's' }, junk, {
        weight: 4,
        arbitrary: fc.record(keywords, { requiredKeys: [] }),
      }),
    };
  });
  const check = (node) => {
    if ([node.type].flat().includes('array')) expect(node.items).toEqual(expect.any(Object));
    if (node.type === 'object')
      expect(Object.keys(node.properties)).toEqual(expect.arrayContaining(node.required ?? []));
    expect(node.$ref ?? '#').toMatch(/^#/);
    const children = [
      node.items ?? [],
      Object.values(node.properties ?? {}),
      node.anyOf ?? [],
      node.oneOf ?? [],
      node.allOf ?? [],
    ];
    children.flat().forEach(check);
  };
  const property = fc.property(schema, (given) => {
    const before = JSON.stringify(given);
    const rewritten = rewriteSchema(given);
    expect(JSON.stringify(given)).toBe(before);
    expect(rewritten.type).toBe('object');
    expect(['oneOf', 'anyOf', 'allOf', '$ref'].filter((keyword) => keyword in rewritten)).toEqual([]);
    check(rewritten);
    expect(rewriteSchema(rewritten)).toEqual(rewritten);
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
});
