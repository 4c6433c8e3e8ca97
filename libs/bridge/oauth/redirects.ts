import { isLoopback } from '../server/addresses.ts';

/** A browser would run or show these itself, rather than hand them to a program. */
const BROWSER_SCHEMES = /^(javascript|vbscript|data|blob|file|filesystem|about|view-source|ftp|wss?):$/;

/** HTTPS, HTTP to the user's own computer, or a program's own scheme. */
export function isUsableRedirect(uri: string): boolean {
  const url = URL.parse(uri);
  if (!url || /[#\s\p{C}]/u.test(uri) || url.username || url.password) return false;
  return url.protocol === 'http:' ? isLoopback(url) : !BROWSER_SCHEMES.test(url.protocol);
}

/** Letter for letter, except for a loopback port, which a program learns only when it listens (RFC 8252). */
export function matchesRedirect(registered: string, asked: string): boolean {
  const portless = (uri: string): string =>
    uri.replace(/^(http:\/\/(?:127\.0\.0\.1|localhost|\[::1\])):\d+(?=[/?]|$)/, '$1');
  return isUsableRedirect(asked) && portless(registered) === portless(asked);
}
