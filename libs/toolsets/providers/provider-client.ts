import { Injectable } from '@nestjs/common';
import type { z } from 'zod';
import { PURPOSES } from '#contracts/toolsets';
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
const CALL_MS = { search: 30_000, speech: 120_000, images: 300_000, transcription: 120_000 };

/** One request to one of the operator's providers. It follows no redirect, so a key goes only to its own address. */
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
    try {
      const response = await this.guard.fetch(url, {
        method: body ? 'POST' : 'GET',
        headers: {
          ...(isJson && { 'content-type': 'application/json' }),
          ...keyHeader(provider),
          ...headers,
        },
        body: isJson ? JSON.stringify(body) : body,
        redirect: 'manual',
        signal: AbortSignal.any([
          AbortSignal.timeout(CALL_MS[provider.purpose]),
          ...(signal ? [signal] : []),
        ]),
      });
      const answer = await readLimited(response.body, MAX_ANSWER_BYTES);
      if (!response.ok) throw refusal(provider, response.status, answer);
      return answer;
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

function refusal(provider: Provider, status: number, answer: Buffer): RoostError {
  const answered = `${nameOf(provider)} answered ${status}.`;
  if (provider.api === 'searxng' && status === 403) {
    return unavailable(
      'provider_refused',
      answered,
      "The operator must add json to search.formats in SearXNG's settings.yml.",
    );
  }
  // Only a complaint about the request is passed on: the others may quote part of the key.
  if (status === 400) {
    const said = provider.key ? answer.toString().replaceAll(provider.key, '[key]') : answer.toString();
    return invalid('provider_refused', `${answered} ${said.slice(0, 500)}`, 'Change the request.');
  }
  const passing = status === 429 || status >= 500;
  return unavailable(
    'provider_refused',
    answered,
    passing ? 'Try again later.' : 'The operator must check its key, address and quota.',
  );
}
