import type { ConnectionError } from '../connection-error.ts';
import type { Ports } from '../ports.ts';
import type { Redactor } from '../redactor.ts';
import type { RemoteEntry } from '../server-entry.ts';
import { settleWithin } from '../timing.ts';
import { Endpoint } from '../transport/endpoint.ts';
import { EVENT_STREAM } from '../transport/http-exchange.ts';
import { isWebPage, type Reply } from '../transport/http-failures.ts';
import { abandon, type Flight } from '../transport/wire.ts';

export interface Preflight {
  answered: boolean;
  /** Only a hint: working servers show browsers a page too, so the handshake has the last word. */
  webPage: boolean;
  /** The server cannot be reached, so there is no point in a handshake. */
  failure?: ConnectionError;
}

/** A quick GET that reads no more of a successful reply than its headers. */
export async function preflight(
  entry: RemoteEntry,
  ports: Ports,
  redactor: Redactor,
  timeoutMs: number,
): Promise<Preflight> {
  const endpoint = new Endpoint(entry, ports, redactor);
  const flight: Flight = {};
  let found: Preflight = { answered: false, webPage: false };
  const onHeaders = (reply: Reply): void => {
    found = { answered: true, webPage: reply.status < 300 && isWebPage(reply) };
    abandon(flight);
  };
  const headers = { accept: `${EVENT_STREAM}, application/json, text/html` };
  const asking = endpoint.request({ method: 'GET', headers, optional: true }, flight, { onHeaders });
  const onFailure = (failure: ConnectionError): void => {
    const unreachable =
      failure.stage === 'tls' || (failure.stage === 'reach' && failure.outcome === 'not_run');
    if (!found.answered && unreachable) found = { ...found, failure };
  };
  await settleWithin(timeoutMs, asking.then(onHeaders, onFailure));
  const result = found;
  await endpoint.close();
  return result;
}
