import createClient, { type Client } from 'openapi-fetch';
import type { ErrorBody } from '#contracts/common';
import { type ErrorKind, messageOf, RoostError, STATUS_OF_KIND, unavailable } from '#errors';
import type { paths } from './generated/schema.d.ts';

export type Api = Client<paths>;

/** The one client of the web workspace, the CLI and the tests. A failure is thrown as a `RoostError`. */
export function createApi(options: {
  baseUrl: string;
  token?: string;
  headers?: Record<string, string>;
}): Api {
  const api = createClient<paths>({
    baseUrl: options.baseUrl,
    headers: { ...(options.token && { authorization: `Bearer ${options.token}` }), ...options.headers },
  });
  api.use({
    async onResponse({ response }) {
      if (!response.ok) throw await errorIn(response);
    },
    onError({ error, request }) {
      if (request.signal.aborted) return undefined;
      const reason = messageOf((error as Error).cause ?? error);
      const { origin } = new URL(request.url);
      return unavailable(
        'unreachable',
        `Roost does not answer at ${origin} (${reason}).`,
        'Check that it is running.',
      );
    },
  });
  return api;
}

/** The body of a reply. Since failures are thrown, there always is one. */
export async function dataOf<Data>(reply: Promise<{ data?: Data }>): Promise<Exclude<Data, undefined>> {
  return (await reply).data as Exclude<Data, undefined>;
}

async function errorIn(response: Response): Promise<RoostError> {
  const body = (await response.json().catch(() => undefined)) as ErrorBody | undefined;
  const kinds = Object.keys(STATUS_OF_KIND) as ErrorKind[];
  return new RoostError({
    kind: kinds.find((kind) => STATUS_OF_KIND[kind] === response.status) ?? 'unavailable',
    code: body?.code ?? 'unexpected_reply',
    message: body?.message ?? `${response.url} answered with status ${response.status}.`,
    fix: body?.fix ?? 'Check that this is the address of a Roost server.',
    retryAfterSeconds: Number(response.headers.get('retry-after')) || undefined,
  });
}
