import { forbidden, invalid, unavailable } from '#errors';
import { describeNetworkError, type Guard, readLimited } from '#net';
import { failedWrite, MAX_FILE_BYTES, outcomeUnknown } from '../results.ts';
import { addressUnder, isInside, outside } from './confinement.ts';
import { redact, type ServiceCredential } from './redaction.ts';

export interface Service {
  title: string;
  /** The tools reach this address and the paths under it. */
  baseUrl: string;
  /** What the bot should know about the API. */
  notes?: string;
  /** Sent with every request and not secret, such as an API version. */
  headers?: Record<string, string>;
  credential(): Promise<ServiceCredential>;
}

export interface ServiceContext {
  service: Service;
  guard: Guard;
  signal: AbortSignal;
}

export interface ServiceRequest {
  method: string;
  path: string;
  query?: Record<string, string | number | boolean>;
  body?: string;
  content_type?: string;
}

export interface ServiceAnswer {
  status: number;
  /** The status, and the few headers that a bot needs. */
  head: string;
  type: string;
  bytes: Buffer;
}

const MAX_REDIRECTS = 5;
const SHOWN_HEADERS = ['link', 'location', 'retry-after'];
const METHOD_OVERRIDE = /^[_.\s]method$|^(x-)?(http-)?method-override$|^x-http-method$/i;

export async function callService(
  { service, guard, signal }: ServiceContext,
  request: ServiceRequest,
): Promise<ServiceAnswer> {
  const base = guard.checkUrl(service.baseUrl);
  let url = addressUnder(base, request.path);
  for (const [name, value] of Object.entries(request.query ?? {}))
    url.searchParams.append(name, String(value));
  const { method, body } = request;
  const reads = method === 'GET';
  if (reads && [...url.searchParams.keys()].some((name) => METHOD_OVERRIDE.test(name))) {
    throw forbidden(
      'method_override',
      'That parameter could turn a read into a write.',
      'Use the tool for writing.',
    );
  }
  const credential = await service.credential();
  const headers = headersFor(service, credential, body === undefined ? undefined : request.content_type);

  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    for (const [name, value] of Object.entries(credential.query ?? {})) url.searchParams.set(name, value);
    let response: Response;
    let bytes: Buffer;
    try {
      response = await guard.fetch(url, { method, headers, body, signal, redirect: 'manual' });
      bytes = await readLimited(response.body, MAX_FILE_BYTES);
    } catch (error) {
      throw reads ? describeNetworkError(error, url) : failedWrite(error, url);
    }
    const { status } = response;
    if (!reads && status >= 500) {
      const said = redact(bytes, credential).toString('utf8', 0, 500);
      throw outcomeUnknown(`${base.host} answered ${status} (${said}).`);
    }
    // A write is never sent a second time: the bot is shown where it was pointed.
    const location = reads && status >= 300 && status < 400 && response.headers.get('location');
    if (!location) return answerOf(response, bytes, credential);
    const next = URL.parse(location, url.href);
    if (!next || !isInside(next, base)) throw outside(base);
    url = next;
  }
  throw unavailable(
    'too_many_redirects',
    `${base.host} redirected more than ${MAX_REDIRECTS} times.`,
    'Check the path.',
  );
}

function headersFor(service: Service, credential: ServiceCredential, contentType?: string): Headers {
  try {
    const headers = new Headers({ accept: 'application/json, */*;q=0.8' });
    const given = {
      ...(contentType && { 'content-type': contentType }),
      ...service.headers,
      ...credential.headers,
    };
    for (const [name, value] of Object.entries(given)) headers.set(name, value);
    return headers;
  } catch {
    // The error that Headers throws quotes the value.
    throw invalid(
      'invalid_header',
      'A header of this connection has a character that HTTP does not allow.',
      'The owner must enter the credential again.',
    );
  }
}

function answerOf(
  { status, headers }: Response,
  bytes: Buffer,
  credential: ServiceCredential,
): ServiceAnswer {
  const hide = (text: string): string => redact(Buffer.from(text), credential).toString();
  const lines = SHOWN_HEADERS.filter((name) => headers.has(name)).map(
    (name) => `\n${name}: ${headers.get(name)}`,
  );
  const type = hide(headers.get('content-type') ?? 'application/octet-stream').replace(/;.*/, '');
  return { status, head: hide(`HTTP ${status}${lines.join('')}`), type, bytes: redact(bytes, credential) };
}
