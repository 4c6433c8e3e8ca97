import { type Api, createApi } from './client.ts';

/** A client that keeps its session cookie as a browser would: how a program trades a password for a token. */
export function createSessionApi(baseUrl: string): Api {
  let cookie = '';
  const api = createApi({ baseUrl, headers: { 'x-roost-client': 'program' } });
  api.use({
    onRequest({ request }) {
      if (cookie) request.headers.set('cookie', cookie);
    },
    onResponse({ response }) {
      cookie =
        response.headers
          .getSetCookie()
          .map((line) => line.split(';')[0])
          .join('; ') || cookie;
    },
  });
  return api;
}
