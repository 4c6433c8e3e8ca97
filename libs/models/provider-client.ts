import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import type { Dispatcher } from 'undici';
import { secondsToWait } from '#errors';
import { parseJson } from '#mcp-client';
import { describeNetworkError, Guard, readLimited } from '#net';
import { Settings } from '#platform';
import type { Outgoing } from './chat-request.ts';
import { demoAnswer } from './demo/demo-model.ts';
import type { Endpoint } from './model.ts';
import { failureOf } from './model-failure.ts';
import { DEMO, providerWithId } from './providers.ts';

// A local model can take minutes over a long prompt before it says anything.
const SILENCE_MS = 600_000;
const MAX_ERROR_BYTES = 2 ** 20;
const MAX_LIST_BYTES = 16 * 2 ** 20;

/** Makes one request to a provider. It follows no redirect, so a key goes only to its own address. */
@Injectable()
export class ProviderClient {
  private readonly ways: Record<Endpoint['source'], { guard: Guard; pool?: Dispatcher }>;

  constructor(guard: Guard, { privateHosts }: Settings) {
    this.ways = {
      included: { guard: guard.with({ allowPrivate: true }) },
      own: { guard: guard.with({ privateHosts }) },
    };
  }

  async complete(
    endpoint: Endpoint,
    { request, path, body }: Outgoing,
    signal: AbortSignal,
  ): Promise<AsyncIterable<Uint8Array>> {
    if (endpoint.provider === DEMO) return Readable.from([Buffer.from(demoAnswer(request))]);
    return this.send(endpoint, path, signal, bearer(endpoint), body);
  }

  async listModels(endpoint: Endpoint, signal: AbortSignal): Promise<unknown> {
    const { listing } = providerWithId(endpoint.provider);
    const headers = listing ? { ...listing.headers, [listing.keyHeader]: endpoint.key } : bearer(endpoint);
    const list = await this.send(endpoint, `/models${listing?.query ?? ''}`, signal, headers);
    return parseJson((await readLimited(list, MAX_LIST_BYTES)).toString());
  }

  private async send(
    endpoint: Endpoint,
    path: string,
    signal: AbortSignal,
    headers: Record<string, string>,
    body?: Buffer,
  ): Promise<Readable> {
    const way = this.ways[endpoint.source];
    const url = way.guard.checkUrl(endpoint.url + path);
    way.pool ??= way.guard.dispatcher();
    const response = await way.pool
      .request({
        origin: url.origin,
        path: url.pathname + url.search,
        method: body ? 'POST' : 'GET',
        headers: { 'content-type': 'application/json', 'user-agent': 'Roost', ...headers },
        body,
        signal,
        headersTimeout: SILENCE_MS,
        bodyTimeout: SILENCE_MS,
      })
      .catch((error: unknown) => {
        throw describeNetworkError(error, url);
      });
    if (response.statusCode === 200) return response.body;
    const text = await readLimited(response.body, MAX_ERROR_BYTES).then(String, () => '');
    const wait = secondsToWait(response.headers['retry-after']?.toString());
    throw failureOf(endpoint, response.statusCode, parseJson(text), wait);
  }
}

function bearer({ key }: Endpoint): Record<string, string> {
  return key ? { authorization: `Bearer ${key}` } : {};
}
