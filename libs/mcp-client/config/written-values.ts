// Readers for values as people type them. An error names the key and never the value, which may be a secret.
import { hasPlaceholder } from './variables.ts';
import { isMapping, type Mapping, parseYaml } from './yaml-text.ts';

/** A value of type T, or text with a `${NAME}` that will give one. */
export type Deferred<T> = T | string;
export type Reader<T> = (value: unknown, key: string) => T;

export class KeyProblem extends Error {}

const UNITS: Record<string, number> = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400 };
const DURATION_PART =
  /(\d+(?:\.\d+)?) *(ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?) */gy;
/** Timers overflow a little above this. */
const MAX_SECONDS = 24 * 86_400;

export const text: Reader<string> = (value, key) => {
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean')
    return String(value);
  throw new KeyProblem(`${key} must be text; if it holds a colon or a bracket, put it in quotes`);
};

export const trimmed: Reader<string> = (value, key) => text(value, key).trim();

export function asBoolean(value: unknown): boolean | undefined {
  const word = String(value).trim();
  if (/^(true|yes|on|1)$/i.test(word)) return true;
  return /^(false|no|off|0)$/i.test(word) ? false : undefined;
}

export const flag: Reader<Deferred<boolean>> = (value, key) => {
  const result = hasPlaceholder(value) ? value : asBoolean(value);
  if (result === undefined) throw new KeyProblem(`${key} must be true or false`);
  return result;
};

export const seconds: Reader<Deferred<number>> = (value, key) => {
  if (hasPlaceholder(value)) return value;
  const written = trimmed(value, key).toLowerCase().replaceAll('_', '');
  let total = written === '' ? NaN : Number(written);
  if (
    Number.isNaN(total) &&
    written.length < 40 &&
    written !== '' &&
    written.replace(DURATION_PART, '') === ''
  ) {
    const size = (unit: string): number => UNITS[/^(ms|mil)/.test(unit) ? 'ms' : unit.charAt(0)] ?? NaN;
    total = [...written.matchAll(DURATION_PART)].reduce(
      (sum, [, count, unit = '']) => sum + Number(count) * size(unit),
      0,
    );
  }
  if (!(total >= 0 && total <= MAX_SECONDS))
    throw new KeyProblem(`${key} must be a time of up to 24 days, such as 30, 30s or 5m`);
  return total;
};

export const port: Reader<Deferred<number>> = (value, key) => {
  if (hasPlaceholder(value)) return value;
  if (!/^\d+$/.test(trimmed(value, key)) || Number(value) > 65_535)
    throw new KeyProblem(`${key} must be a port number`);
  return Number(value);
};

export function oneOf<const T extends string>(choices: Record<string, T>): Reader<Deferred<T>> {
  const simplified = (word: string): string => word.toLowerCase().replace(/[-_ ]/g, '');
  return (value, key) => {
    if (hasPlaceholder(value)) return value;
    const choice = Object.entries(choices).find(
      ([word]) => simplified(word) === simplified(trimmed(value, key)),
    );
    if (!choice)
      throw new KeyProblem(`${key} must be one of ${[...new Set(Object.values(choices))].join(', ')}`);
    return choice[1];
  };
}

/** A list or mapping that was saved as a string becomes the real thing. */
export function unstringed(value: unknown, key: string): unknown {
  if (typeof value !== 'string' || !/^(\[.*\]|\{.*\})$/s.test(value.trim())) return value;
  try {
    return parseYaml(value, key).value;
  } catch {
    throw new KeyProblem(`${key} looks like a list or mapping in quotes, but cannot be read as one`);
  }
}

/** Splits as a shell would at spaces outside quotes. Nothing else is special. */
export function words(line: string, key: string): string[] {
  const word = /(?:"[^"]*"|'[^']*'|\$\{[^${}]*\}|[^\s"'])+/g;
  if (line.replace(word, '').trim() !== '') throw new KeyProblem(`${key} has a quote that is not closed`);
  return (line.match(word) ?? []).map((found) => found.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

export function listOf(split: (line: string, key: string) => string[]): Reader<string[]> {
  return (written, key) => {
    const value = unstringed(written, key);
    if (isMapping(value)) throw new KeyProblem(`${key} must be a list`);
    return Array.isArray(value)
      ? value.map((item, index) => text(item, `${key}[${index}]`))
      : split(text(value, key), key);
  };
}

export const names = listOf((line) => line.split(/[\s,]+/).filter(Boolean));

export const mapping: Reader<Mapping> = (written, key) => {
  const value = unstringed(written, key);
  if (!isMapping(value)) throw new KeyProblem(`${key} must be a mapping of names to values`);
  return value;
};

/** A mapping, or a list of `NAME=value` or `Name: value`. */
export const pairs: Reader<Record<string, string>> = (written, key) => {
  const entries = [unstringed(written, key)].flat().flatMap((item): [string, unknown][] => {
    if (isMapping(item)) return Object.entries(item);
    const [, name, value] = /^([\w.-]+)(?:=|: *)(.*)$/s.exec(trimmed(item, key)) ?? [];
    if (!name) throw new KeyProblem(`${key} must be a mapping of names to values`);
    return [[name, value]];
  });
  return Object.fromEntries(
    entries.map(([name, value]) => {
      if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name))
        throw new KeyProblem(`${key} has a name with a space or another character that names cannot hold`);
      return [name, text(value ?? '', `${key}.${name}`)];
    }),
  );
};
