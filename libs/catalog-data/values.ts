import { invalid } from '#errors';

/** Without the quotes, the header's name and the scheme that often get copied with it. */
export function cleanToken(pasted: string): string {
  const token = pasted
    .trim()
    .replace(/^(["'])(.*)\1$/, '$2')
    .replace(/^(authorization:\s*)?bearer\s+/i, '');
  if (token === '' || /[\r\n]/.test(token))
    throw invalid('invalid_token', 'The token must be one line, and not empty.', 'Give the token alone.');
  return token;
}

/** A value as people type it, fitted to the place where an entry uses it. */
export function tidyValue(
  typed: string,
  name: string,
  { url, headers }: { url?: string; headers?: Record<string, string> },
): string {
  const placeholder = `\${${name}}`;
  const value = typed.trim();
  if (headers?.Authorization === `Bearer ${placeholder}`) return cleanToken(value);
  if (headers?.Authorization === placeholder && !value.includes(' ')) return `Bearer ${value}`;
  if (!url?.startsWith(placeholder)) return value;
  if (!/^https?:\/\//i.test(value) || !URL.canParse(value))
    throw invalid('invalid_url', 'That is not a whole web address.', 'Begin it with https://.');
  // People give the base address with a slash, or the whole endpoint.
  const base = value.replace(/(?<!\/)\/+$/, '');
  const path = url.slice(placeholder.length);
  return path && base.endsWith(path) ? base.slice(0, -path.length) : base;
}
