import { unescape } from 'node:querystring';
import { canonicalJson, isObject, type JsonObject, listOf, textOf } from '../json.ts';

// Only these keywords hold schemas. Walking by them is what keeps a parameter named `required` a parameter.
const SCHEMA_MAPS = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']);
const SCHEMA_LISTS = new Set(['anyOf', 'oneOf', 'allOf', 'prefixItems']);
const SINGLE_SCHEMAS = new Set(
  'items additionalProperties additionalItems unevaluatedProperties unevaluatedItems propertyNames contains not if then else'.split(
    ' ',
  ),
);
const TYPES = new Set<unknown>(['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']);
const ROOT_FORBIDS = new Set(['anyOf', 'oneOf', 'allOf', 'not', 'enum', 'const', '$ref', 'items']);
/** References may form cycles or fan out, so flattening looks at no more than this many parts. */
const ROOT_PARTS = 500;

type Rewrite = (schema: JsonObject) => JsonObject;

function asSchema(value: unknown): JsonObject {
  if (isObject(value)) return value;
  if (value === false) return { not: {} };
  return TYPES.has(value) ? { type: value } : {};
}

function mapValues(map: JsonObject, change: (value: unknown) => unknown): JsonObject {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value)]));
}

/** Applies `rewrite` to a schema and then to each schema inside it. */
function walk(value: unknown, rewrite: Rewrite): JsonObject {
  const inner = (child: unknown): JsonObject => walk(child, rewrite);
  const entries = Object.entries(rewrite(asSchema(value))).flatMap(
    ([keyword, child]): [string, unknown][] => {
      if (SCHEMA_MAPS.has(keyword)) return [[keyword, isObject(child) ? mapValues(child, inner) : {}]];
      if (SCHEMA_LISTS.has(keyword))
        return listOf(child).length > 0 ? [[keyword, listOf(child).map(inner)]] : [];
      const keepsBoolean = typeof child === 'boolean' && keyword !== 'items';
      return [[keyword, SINGLE_SCHEMAS.has(keyword) && !keepsBoolean ? inner(child) : child]];
    },
  );
  return Object.fromEntries(entries);
}

function propertiesOf(schema: JsonObject): JsonObject {
  return isObject(schema.properties) ? schema.properties : {};
}

function requiredOf(schema: JsonObject): string[] {
  // Draft 3 marked the property itself, and some generators still do.
  const marked = Object.entries(propertiesOf(schema)).filter(
    ([, field]) => isObject(field) && field.required === true,
  );
  const listed = listOf(schema.required).filter((name) => typeof name === 'string');
  return [...new Set([...listed, ...marked.map(([name]) => name)])];
}

function repair(original: JsonObject): JsonObject {
  const { type, required: _required, ...schema } = original;
  const types = [type].flat().filter((name) => TYPES.has(name));
  if (types.length === 0 && 'properties' in schema) types.push('object');
  if (types.length === 0 && 'items' in schema) types.push('array');
  if (Array.isArray(schema.items)) schema.items = { anyOf: schema.items };
  if (types.includes('array')) schema.items ??= {};
  if (typeof schema.description !== 'string') delete schema.description;
  const required = requiredOf(original);
  if (types.includes('object')) {
    const properties = propertiesOf(schema);
    const undeclared = required.filter((name) => !Object.hasOwn(properties, name));
    schema.properties = { ...properties, ...Object.fromEntries(undeclared.map((name) => [name, {}])) };
  }
  return {
    ...(types.length > 0 && { type: types.length === 1 ? types[0] : types }),
    ...schema,
    ...(required.length > 0 && { required }),
  };
}

/** Only a pointer into the same schema is followed. An address is never fetched. */
function resolve(root: JsonObject, ref: unknown): JsonObject | undefined {
  if (typeof ref !== 'string' || !/^#(\/|$)/.test(ref)) return undefined;
  let node: unknown = root;
  for (const step of ref.split('/').slice(1)) {
    const key = unescape(step).replaceAll('~1', '/').replaceAll('~0', '~');
    node =
      typeof node === 'object' && node !== null && Object.hasOwn(node, key)
        ? (node as JsonObject)[key]
        : undefined;
  }
  return isObject(node) ? node : undefined;
}

/** Providers want a plain object at the root. The server still checks which parameters go together. */
function flattenRoot(root: JsonObject): JsonObject {
  const variants = new Map<string, Map<string, unknown>>();
  const visited = new Map<JsonObject, string[]>();
  const collect = (schema: unknown): string[] => {
    if (!isObject(schema) || visited.size >= ROOT_PARTS) return [];
    if (visited.has(schema)) return visited.get(schema)!;
    visited.set(schema, []);
    for (const [name, field] of Object.entries(propertiesOf(schema))) {
      variants.set(name, (variants.get(name) ?? new Map<string, unknown>()).set(canonicalJson(field), field));
    }
    const always = [resolve(root, schema.$ref), ...listOf(schema.allOf)].flatMap(collect);
    const inEveryBranch = [schema.oneOf, schema.anyOf].flatMap((branches) => {
      const [first = [], ...others] = listOf(branches).map(collect);
      const sets = others.map((names) => new Set(names));
      return first.filter((name) => sets.every((names) => names.has(name)));
    });
    visited.set(schema, [...new Set([...requiredOf(schema), ...always, ...inEveryBranch])]);
    return visited.get(schema)!;
  };
  const required = collect(root);
  const properties = [...variants].map(([name, forms]): [string, unknown] => {
    // An empty form only declares a name that a branch requires.
    if (forms.size > 1) forms.delete('{}');
    const fields = [...forms.values()];
    return [name, fields.length === 1 ? fields[0] : { anyOf: fields }];
  });
  const kept = Object.entries(root).filter(([keyword]) => !ROOT_FORBIDS.has(keyword));
  return repair({
    ...Object.fromEntries(kept),
    type: 'object',
    properties: Object.fromEntries(properties),
    required,
  });
}

/** Rewrites a tool's input schema so that strict model providers accept it. The original is not changed. */
export function rewriteSchema(inputSchema: unknown): JsonObject {
  const { definitions, ...rest } = walk(inputSchema, repair);
  const renames = isObject(definitions) && !('$defs' in rest);
  const moved = (ref: unknown): unknown =>
    renames ? textOf(ref)?.replace(/^#\/definitions\//, '#/$$defs/') : ref;
  const whole =
    definitions === undefined ? rest : { ...rest, [renames ? '$defs' : 'definitions']: definitions };
  const root = flattenRoot(
    walk(whole, (schema) => ('$ref' in schema ? { ...schema, $ref: moved(schema.$ref) } : schema)),
  );
  return walk(root, (schema) => {
    const { $ref, ...others } = schema;
    return resolve(root, $ref) ? schema : others;
  });
}
