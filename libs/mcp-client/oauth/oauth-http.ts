import type { Dispatcher } from 'undici';
import { messageOf, RoostError, tooLarge } from '#errors';
import type { Network } from '../ports.ts';
import type { TlsSettings } from '../server-entry.ts';
import { authorizationUnavailable, shownAddress } from './errors.ts';

const REQUEST_TIMEOUT_MS = 20_000;
const MAX_REPLY_BYTES = 1024 * 1024;

export interface HttpOptions {
  network: Network;
  tls?: TlsSettings;
  requestTimeoutMs?: number;
  signal?: AbortSignal;
}

export interface OAuthRequest {
  method?: 'GET' | 'POST';
  headers?: Record<string, string>;
  body?: string;
  /** For a reply that may be an endless stream. */
  headersOnly?: boolean;
}

export interface OAuthReply {
  status: number;
  ok: boolean;
  headers: Headers;
  text: string;
}

/** One bounded request through the network port. It follows no redirect, so no secret changes origin. */
export async function send(
  address: string | URL,
  request: OAuthRequest,
  options: HttpOptions,
): Promise<OAuthReply> {
  const url = new URL(address);
  const undici = await import('undici');
  const timeout = AbortSignal.timeout(options.requestTimeoutMs ?? REQUEST_TIMEOUT_MS);
  const signal = options.signal ? AbortSignal.any([timeout, options.signal]) : timeout;
  const dispatcher = options.network.dispatcher(options.tls ?? {});
  // A request that is still connecting does not notice its signal.
  const destroy = (): void => void dispatcher.destroy().catch(() => {});
  signal.addEventListener('abort', destroy);
  try {
    const { statusCode, headers, body } = await undici.request(url, {
      dispatcher,
      method: request.method ?? 'GET',
      headers: { accept: 'application/json', 'user-agent': 'Roost', ...request.headers },
      body: request.body,
      signal,
    });
    body.on('error', () => {});
    const text = request.headersOnly ? '' : await readBounded(body, url);
    const pairs = Object.entries(headers).map(([name, value]): [string, string] => [
      name,
      [value].flat().join(', '),
    ]);
    return {
      status: statusCode,
      ok: statusCode >= 200 && statusCode < 300,
      headers: new Headers(pairs),
      text,
    };
  } catch (error) {
    options.signal?.throwIfAborted();
    if (error instanceof RoostError) throw error;
    const what = timeout.aborted ? 'did not answer in time' : `could not be reached (${messageOf(error)})`;
    throw authorizationUnavailable(`${shownAddress(url)} ${what}.`, error);
  } finally {
    signal.removeEventListener('abort', destroy);
    destroy();
  }
}

async function readBounded(body: Dispatcher.ResponseData['body'], url: URL): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_REPLY_BYTES) {
      throw tooLarge(
        'oauth_reply_too_large',
        `${shownAddress(url)} sent more than 1 MB during sign-in.`,
        "Check the server's address.",
      );
    }
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/** The reply's fields, or none if it is not a JSON object. */
export function fieldsOf(reply: OAuthReply): Record<string, unknown> {
  try {
    return { ...JSON.parse(reply.text) };
  } catch {
    return {};
  }
}

export function textField(fields: Record<string, unknown>, name: string): string | undefined {
  const value = fields[name];
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** Some servers send numbers as strings. */
export function positiveField(fields: Record<string, unknown>, name: string): number | undefined {
  const value = Number(fields[name]);
  return Number.isFinite(value) && value > 0 ? value : undefined;
}

export function isTransient(status: number): boolean {
  return status >= 500 || status === 408 || status === 429;
}

export function isLoopback(url: URL): boolean {
  return ['localhost', '127.0.0.1', '[::1]'].includes(url.hostname);
}

// The SDK is most of a command's start-up time, and using a stored token needs none of it.
export const loadSdk = (): Promise<typeof import('./sdk.ts')> => import('./sdk.ts');
