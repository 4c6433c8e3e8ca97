// The stateless protocol repeats parts of each request in headers, so that gateways can route without reading bodies.
import { isObject, type JsonObject, textOf } from '../json.ts';
import { META_KEYS } from '../protocol.ts';
import type { Message } from './wire.ts';

const MARK = 'x-mcp-header';
const HEADER_TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const PLAIN_VALUE = /^[!-~]([\t -~]*[!-~])?$/;
const PRIMITIVE_TYPES = new Set<unknown>(['string', 'integer', 'boolean']);
const DATA_KEYWORDS = new Set(['default', 'const', 'enum', 'examples']);

export interface MirroredParameter {
  header: string;
  path: string[];
}

function encode(value: string): string {
  const plain = PLAIN_VALUE.test(value) && !(value.startsWith('=?base64?') && value.endsWith('?='));
  return plain ? value : `=?base64?${Buffer.from(value).toString('base64')}?=`;
}

export function routingHeaders({ method, params }: Message): Record<string, string> | undefined {
  const version = isObject(params?._meta) ? textOf(params._meta[META_KEYS.protocolVersion]) : undefined;
  if (version === undefined || method === undefined) return undefined;
  const headers: Record<string, string> = { 'mcp-protocol-version': version, 'mcp-method': method };
  const name = textOf(params?.name ?? params?.uri);
  if (name !== undefined) headers['mcp-name'] = encode(name);
  return headers;
}

/** Undefined if the schema marks parameters in a way that the protocol forbids, which rules the tool out. */
export function mirroredParameters(schema: unknown): MirroredParameter[] | undefined {
  const found: MirroredParameter[] = [];
  // `path` is undefined below anything but a plain chain of `properties`.
  const visit = (node: unknown, path: string[] | undefined): boolean => {
    if (Array.isArray(node)) return node.every((child) => visit(child, undefined));
    if (!isObject(node)) return true;
    if (MARK in node) {
      const name = textOf(node[MARK]) ?? '';
      const header = `mcp-param-${name.toLowerCase()}`;
      if (!path?.length || !HEADER_TOKEN.test(name) || !PRIMITIVE_TYPES.has(node.type)) return false;
      if (found.some((other) => other.header === header)) return false;
      found.push({ header, path });
    }
    return Object.entries(node).every(([keyword, child]) => {
      if (keyword !== 'properties' || !isObject(child))
        return DATA_KEYWORDS.has(keyword) || visit(child, undefined);
      return Object.entries(child).every(([name, property]) => visit(property, path && [...path, name]));
    });
  };
  return visit(schema, []) ? found : undefined;
}

function isExact(value: unknown): value is number {
  return typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
}

export function parameterHeaders(parameters: MirroredParameter[], args: JsonObject): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const { header, path } of parameters) {
    const value = path.reduce<unknown>((node, key) => (isObject(node) ? node[key] : undefined), args);
    if (typeof value === 'string' || isExact(value) || typeof value === 'boolean') {
      headers[header] = encode(String(value));
    }
  }
  return headers;
}
