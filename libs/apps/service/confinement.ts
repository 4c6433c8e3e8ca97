import { unescape } from 'node:querystring';
import { forbidden, type RoostError } from '#errors';

const MAX_DECODINGS = 4;

export function outside(base: URL): RoostError {
  return forbidden(
    'outside_service',
    `This connection reaches only addresses under ${base.href}.`,
    'Give a plain path under that address, without "..".',
  );
}

/** Servers and proxies decode a path once or several times, and differ on `\` and `;`. It must be safe in every reading. */
function couldClimb(path: string): boolean {
  let reading = path;
  for (let round = 0; round < MAX_DECODINGS; round++) {
    if (/(^|\/)\s*\.[.\s]*(?=$|[/;?#])|[\\\p{Cc}\uFFFD]|%u/iu.test(reading)) return true;
    const next = unescape(reading).normalize('NFKC');
    if (next === reading) return false;
    reading = next;
  }
  return true;
}

export function isInside(url: URL, base: URL): boolean {
  const prefix = base.pathname.replace(/\/?$/, '/');
  const login = url.username || url.password;
  return (
    url.origin === base.origin && !login && `${url.pathname}/`.startsWith(prefix) && !couldClimb(url.pathname)
  );
}

/** Takes a path under the base, or a whole address such as a "next page" link. */
export function addressUnder(base: URL, path: string): URL {
  const relative = path.replace(/^\/(?!\/)/, '');
  const separator = /^($|\?)/.test(path) || base.href.endsWith('/') ? '' : '/';
  const url = URL.parse(/^https?:\/\//i.test(path) ? path : base.href + separator + relative);
  if (!url || relative.startsWith('/') || couldClimb(path.replace(/\?.*/s, '')) || !isInside(url, base))
    throw outside(base);
  return url;
}
