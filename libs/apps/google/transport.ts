import { setTimeout as sleep } from 'node:timers/promises';
import { RoostError } from '#errors';
import { describeNetworkError, findRoostError, type Guard, readLimited } from '#net';
import { callDeadline, type Session } from '../app.ts';
import { failedWrite, outcomeUnknown } from '../results.ts';
import { googleFailure } from './failures.ts';

export interface GoogleAccount {
  /** A valid token. After a 401 it is called once more, with the token that was refused: refresh then. */
  accessToken(refused?: string): Promise<string>;
  /** The `scope` of Google's token response, split at spaces. */
  scopes: string[];
  /** An emulator's address, in place of every Google host. */
  rootUrl?: string;
  /** The first pause before a retry; each later one doubles. */
  backoffMs?: number;
}

export interface ClientOptions {
  fetchImplementation: typeof fetch;
  retry: false;
}

const RETRIES = 3;
const LONGEST_WAIT_SECONDS = 10;
// The largest mail, in base64.
const MAX_RESPONSE_BYTES = 50_000_000;
const PASSING = new Set(['rate_limited', 'google_unavailable', 'connection_lost']);

export function atRoot(address: string, rootUrl?: string): URL {
  const url = new URL(address);
  return rootUrl ? new URL(url.pathname + url.search, rootUrl) : url;
}

/** Adds the token, goes through the guard, and repeats only reads and requests that Google refused. */
export function googleFetch(account: GoogleAccount, guard: Guard, signal: AbortSignal): typeof fetch {
  return async (address, init) => {
    const request = new Request(address, init);
    const url = guard.checkUrl(atRoot(request.url, account.rootUrl));
    const { method, headers } = request;
    const body = request.body ? await request.bytes() : undefined;
    const writes = method !== 'GET' && !url.pathname.endsWith('/freeBusy');

    async function attempt(token: string): Promise<Response | RoostError> {
      headers.set('authorization', `Bearer ${token}`);
      try {
        const answer = await guard.fetch(url, { method, headers, body, signal });
        const content = await readLimited(answer.body, MAX_RESPONSE_BYTES);
        const response = new Response(content.length > 0 ? content : null, answer);
        if (response.ok) return response;
        const failure = await googleFailure(response);
        return writes && response.status >= 500 ? outcomeUnknown(failure.message) : failure;
      } catch (error) {
        return writes ? failedWrite(error, url) : describeNetworkError(error, url);
      }
    }

    let token = await account.accessToken();
    let refreshed = false;
    for (let retries = 0; ; retries++) {
      const outcome = await attempt(token);
      if (!(outcome instanceof RoostError)) return outcome;
      if (outcome.code === 'sign_in_required' && !refreshed) {
        [token, refreshed] = [await account.accessToken(token), true];
        continue;
      }
      const asked = outcome.retryAfterSeconds ?? 0;
      if (!PASSING.has(outcome.code) || retries >= RETRIES || asked > LONGEST_WAIT_SECONDS) throw outcome;
      const backoff = (account.backoffMs ?? 1000) * (2 ** retries + Math.random());
      await sleep(Math.max(asked * 1000, backoff), undefined, { signal });
    }
  };
}

/** Google's clients only build the requests: their own retries would repeat writes. */
export function googleSession<Context>(
  account: GoogleAccount,
  guard: Guard,
  open: (options: ClientOptions) => Promise<Context>,
): Session<Context> {
  return async (work, cancel) => {
    const fetchImplementation = googleFetch(account, guard, callDeadline(cancel));
    try {
      return await work(await open({ fetchImplementation, retry: false }));
    } catch (error) {
      throw findRoostError(error) ?? error;
    }
  };
}

export function unlessMissing(error: unknown): undefined {
  if (findRoostError(error)?.kind !== 'not_found') throw error;
  return undefined;
}
