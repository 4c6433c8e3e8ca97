import { forbidden, unavailable } from '#errors';

const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
// Any other header may be a credential: keys travel under every name.
const HARMLESS_HEADERS = new Set(['accept', 'accept-encoding', 'accept-language', 'range', 'user-agent']);

/** `fetch` that asks `check` about every redirect, and lets no credential or body leave its origin. */
export async function fetchFollowing(
  start: URL,
  init: RequestInit,
  check: (next: URL, previous: URL) => void,
): Promise<Response> {
  if (init.redirect === 'manual' || init.redirect === 'error') return fetch(start, init);
  let url = start;
  let { method = 'GET', body } = init;
  let headers = new Headers(init.headers);
  for (let count = 0; count <= MAX_REDIRECTS; count++) {
    const response = await fetch(url, { ...init, method, body, headers, redirect: 'manual' });
    const location = REDIRECTS.has(response.status) && response.headers.get('location');
    const next = location && URL.parse(location, url.href);
    if (!next) return response;
    await response.body?.cancel();
    check(next, url);

    const verb = method.toUpperCase();
    if (response.status === 303 ? verb !== 'HEAD' : response.status < 303 && verb === 'POST') {
      [method, body] = ['GET', undefined];
      headers.delete('content-type');
      headers.delete('content-length');
    }
    if (next.origin !== url.origin) {
      if (body) {
        throw forbidden(
          'cross_origin_redirect',
          `${url.host} redirected a request with a body to ${next.origin}. It was not sent there.`,
          'If you trust the new address, use it directly.',
        );
      }
      headers = new Headers([...headers].filter(([name]) => HARMLESS_HEADERS.has(name)));
    }
    url = next;
  }
  throw unavailable(
    'too_many_redirects',
    `${start.host} redirected more than ${MAX_REDIRECTS} times.`,
    'Check the address.',
  );
}
