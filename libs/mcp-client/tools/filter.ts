import type { ToolFilter } from '../server-entry.ts';

const GLOB_PART = /\[!?\]?[^\]]*\]|./gsu;

export function isGlob(pattern: string): boolean {
  return /[*?]|\[.+\]/s.test(pattern);
}

function matchesPart(part: string, character: string): boolean {
  if (!part.startsWith('[') || part.length === 1) return part === '?' || part === character;
  const negated = part[1] === '!';
  const ranges = part.slice(negated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gsu);
  return ranges.some(([, low, high]) => character >= low! && character <= (high ?? low!)) !== negated;
}

/**
 * `*`, `?`, `[a-z]` and `[!a-z]`, with no special place for slashes or dots. Glob libraries compile to regular
 * expressions, and a customer's `*a*a*a*a*b` would then stall a worker that others share.
 */
export function matchesGlob(pattern: string, name: string): boolean {
  if (pattern === name) return true;
  if (!isGlob(pattern)) return false;
  const parts = pattern.match(GLOB_PART) ?? [];
  const characters = Array.from(name);
  let part = 0;
  let star = -1;
  let resumeAt = 0;
  for (let index = 0; index < characters.length;) {
    if (parts[part] === '*') [star, resumeAt] = [part++, index];
    else if (part < parts.length && matchesPart(parts[part]!, characters[index]!))
      [part, index] = [part + 1, index + 1];
    else if (star === -1) return false;
    else [part, index] = [star + 1, ++resumeAt];
  }
  return parts.slice(part).every((rest) => rest === '*');
}

/** Whether the filter exposes the tool that its server calls `name`. */
export function matchesFilter(filter: ToolFilter | undefined, name: string): boolean {
  if (filter?.include) return filter.include.some((pattern) => matchesGlob(pattern, name));
  return !filter?.exclude?.some((pattern) => matchesGlob(pattern, name));
}
