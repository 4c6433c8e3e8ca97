import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { z } from 'zod';
import { PROVIDER_APIS, PURPOSES } from '#contracts/toolsets';
import { invalid, type RoostError, unavailable } from '#errors';
import { describeNetworkError, Guard, readLimited } from '#net';
import type { Provider } from './provider-store.ts';

export interface ProviderRequest {
  path: string;
  query?: Record<string, string>;
  /** Makes it a POST. */
  body?: FormData | object;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

const MAX_ANSWER_BYTES = 32 * 2 ** 20;
/** Brave's smaller plans take one search a second, and a model often asks for several at once. */
const SEARCH_RETRIES = 3;
const LONGEST_WAIT_SECONDS = 5;
const MODEL_GONE = /model_not_found|has been deprecated/;
const CALL_MS = { search: 30_000, speech: 120_000, images: 300_000, transcription: 120_000 };

/** Calls one of the operator's providers. It follows no redirect, so a key goes only to its own address. */
@Injectable()
export class ToolProviderClient {
  private readonly guard: Guard;

  constructor(guard: Guard) {
    this.guard = guard.with({ allowPrivate: true });
  }

  async bytes(provider: Provider, { path, query, body, headers, signal }: ProviderRequest): Promise<Buffer> {
    const url = this.guard.checkUrl(provider.url + path);
    url.search = new URLSearchParams(query).toString();
    const isJson = body && !(body instanceof FormData);
    const init = {
      method: body ? 'POST' : 'GET',
      headers: { ...(isJson && { 'content-type': 'application/json' }), ...keyHeader(provider), ...headers },
      body: isJson ? JSON.stringify(body) : body,
      redirect: 'manual',
      signal: AbortSignal.any([AbortSignal.timeout(CALL_MS[provider.purpose]), ...(signal ? [signal] : [])]),
    } as const;
    try {
      for (let retries = provider.purpose === 'search' ? SEARCH_RETRIES : 0; ; retries--) {
        const response = await this.guard.fetch(url, init);
        const answer = await readLimited(response.body, MAX_ANSWER_BYTES);
        if (response.ok) return answer;
        const seconds = Number(response.headers.get('retry-after') ?? 1);
        if (response.status !== 429 || retries === 0 || !(seconds <= LONGEST_WAIT_SECONDS))
          throw refusal(provider, response.status, answer);
        await delay(seconds * (1000 + Math.random() * 500), undefined, { signal: init.signal });
      }
    } catch (error) {
      throw describeNetworkError(error, url);
    }
  }

  async json<T>(provider: Provider, request: ProviderRequest, schema: z.ZodType<T>): Promise<T> {
    const answer = await this.bytes(provider, { ...request, headers: { accept: 'application/json' } });
    try {
      return schema.parse(JSON.parse(answer.toString()));
    } catch {
      const message = `${nameOf(provider)} gave an answer that Roost cannot read.`;
      throw unavailable('provider_unreadable', message, "The operator must check the provider's address.");
    }
  }
}

const nameOf = ({ purpose }: Provider): string => `The ${PURPOSES[purpose].title.toLowerCase()} provider`;

function keyHeader({ api, key }: Provider): Record<string, string> {
  if (!key) return {};
  return api === 'brave' ? { 'x-subscription-token': key } : { authorization: `Bearer ${key}` };
}

function modelGone(provider: Provider, status: number): RoostError {
  const isOpenAiSpeech = provider.purpose === 'speech' && provider.url === PROVIDER_APIS.openai.url;
  return unavailable(
    'provider_model_gone',
    `${nameOf(provider)} does not have the model ${provider.model}, which it may have retired (HTTP ${status}).`,
    isOpenAiSpeech
      ? "OpenAI's speech models end in January 2027. The operator must choose another compatible provider under Admin, Tools."
      : 'The operator must check the address, or name another model, under Admin, Tools.',
  );
}

function refusal(provider: Provider, status: number, answer: Buffer): RoostError {
  const answered = `${nameOf(provider)} answered ${status}.`;
  if (provider.api === 'searxng' && status === 403) {
    return unavailable(
      'provider_refused',
      answered,
      "The operator must add json to search.formats in SearXNG's settings.yml.",
    );
  }
  if (provider.api === 'searxng' && status === 429) {
    const fix =
      "The operator must switch off server.limiter in SearXNG's settings.yml, which takes Roost for a bot.";
    return unavailable('provider_refused', answered, fix);
  }
  if (
    provider.model &&
    (status === 404 || status === 410 || (status < 500 && MODEL_GONE.test(answer.toString())))
  )
    return modelGone(provider, status);
  // Only a complaint about the request is passed on: the others may quote part of the key.
  if (status === 400) {
    const said = provider.key ? answer.toString().replaceAll(provider.key, '[key]') : answer.toString();
    return invalid('provider_refused', `${answered} ${said.slice(0, 500)}`, 'Change the request.');
  }
  // OpenAI and Brave answer 429 for a spent allowance too, which waiting does not mend.
  const passing =
    (status === 429 &&
      !/insufficient_quota|credit_balance|(spend|usage)_limit|QUOTA_LIMITED/.test(answer.toString())) ||
    status >= 500;
  return unavailable(
    'provider_refused',
    answered,
    passing ? 'Try again later.' : 'The operator must check its key, address, model and quota.',
  );
}
