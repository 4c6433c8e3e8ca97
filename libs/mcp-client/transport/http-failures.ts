import { RoostError, secondsToWait } from '#errors';
import { asConnectionError, ConnectionError, type Problem } from '../connection-error.ts';
import type { Redactor } from '../redactor.ts';

export interface Reply {
  status: number;
  type: string;
  headers: Record<string, string | string[] | undefined>;
  /** Empty for an event stream. */
  text: string;
  url: URL;
}

type Explanation = Pick<Problem, 'code' | 'message' | 'fix' | 'stage'>;

const UNTRUSTED = /SELF_SIGNED|UNABLE_TO_(GET|VERIFY)|CERT_UNTRUSTED|INVALID_CA|CERT_SIGNATURE/;
const CLIENT_CERTIFICATE = /ALERT_(CERTIFICATE_|BAD_CERTIFICATE|UNKNOWN_CA|HANDSHAKE_FAILURE)/;

function explainTls(code: string, host: string): Explanation | undefined {
  const tls = (name: string, message: string, fix: string): Explanation => ({
    code: name,
    message,
    fix,
    stage: 'tls',
  });
  if (CLIENT_CERTIFICATE.test(code)) {
    return tls(
      'client_certificate_refused',
      `${host} ended the TLS handshake: it wants a client certificate, or does not accept the one given.`,
      'Give a client certificate and key that the server trusts (in a file, client_cert, client_key).',
    );
  }
  if (UNTRUSTED.test(code)) {
    return tls(
      'certificate_untrusted',
      `The certificate of ${host} is not signed by a trusted authority.`,
      "Give the CA bundle of the authority that signed it (in a file, the bundle's path goes in ssl_verify).",
    );
  }
  if (code === 'CERT_HAS_EXPIRED' || code === 'CERT_NOT_YET_VALID') {
    return tls(
      'certificate_expired',
      `The certificate of ${host} has expired, or is not valid yet.`,
      "Ask the server's operator to renew it, and check this machine's clock.",
    );
  }
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    return tls(
      'certificate_wrong_host',
      `The server's certificate is not for the expected host name, ${host}.`,
      'Use a host name that the certificate lists, or have it issued for this one.',
    );
  }
  if (!/^ERR_(SSL|TLS)_|CERT|^EPROTO$/.test(code)) return undefined;
  return tls(
    'tls_failed',
    `TLS with ${host} failed (${code}).`,
    'Check that this port serves HTTPS and not plain HTTP.',
  );
}

function explainReach(code: string, detail: string, url: URL, address: string): Explanation {
  const reach = (name: string, message: string, fix: string): Explanation => ({
    code: name,
    message,
    fix,
    stage: 'reach',
  });
  if (code === 'ECONNREFUSED') {
    return reach(
      'connection_refused',
      `The connection to ${address} was refused: nothing is listening there (${detail}).`,
      'Check the address and port, and that the server is running.',
    );
  }
  if (code === 'ENOTFOUND' || code === 'EAI_AGAIN') {
    return reach(
      'host_not_found',
      `The host of ${address} was not found (${detail}).`,
      'Check its spelling.',
    );
  }
  if (code === 'UND_ERR_CONNECT_TIMEOUT' || code === 'ETIMEDOUT') {
    return reach(
      'connect_timeout',
      `Timed out connecting to ${address}.`,
      'Check the address, and any firewall or proxy.',
    );
  }
  const hint =
    url.protocol === 'https:' ? 'whether it wants a client certificate' : 'whether it needs https://';
  return reach(
    'connection_lost',
    `The connection to ${address} broke: ${detail}.`,
    `Check that the server and any proxy are working, and ${hint}.`,
  );
}

/** A request that got no complete reply. */
export function networkFailure(error: Error, url: URL, sent: boolean, redactor: Redactor): ConnectionError {
  const outcome = sent ? 'unknown' : 'not_run';
  const refusal = [error, error.cause].find((candidate) => candidate instanceof RoostError);
  if (refusal) return asConnectionError(refusal, 'reach', redactor.redact).with({ outcome });
  const code = String((error as NodeJS.ErrnoException).code ?? '');
  const explanation =
    explainTls(code, redactor.redact(url.hostname)) ??
    explainReach(code, redactor.excerpt(error.message || code), url, redactor.address(url));
  // One broken stream says little about the session; failing to connect at all means that the server went away.
  return new ConnectionError({ ...explanation, outcome, endsSession: !sent });
}

export function isWebPage(reply: Reply): boolean {
  return reply.type === 'text/html' || /^\s*<(!doctype html|html)/i.test(reply.text.slice(0, 200));
}

export function headerOf(reply: Reply, name: string): string | undefined {
  const value = reply.headers[name];
  return Array.isArray(value) ? value.join(', ') : value;
}

function explainStatus(reply: Reply, oauth: boolean): Omit<Explanation, 'message'> & { meaning?: string } {
  const { status } = reply;
  if (status === 401 || status === 403) {
    const offersOAuth = headerOf(reply, 'www-authenticate')?.includes('resource_metadata');
    const check = `Check the token or key, and what it is allowed to do.${offersOAuth ? ' This server also offers OAuth (in a file, auth: oauth).' : ''}`;
    return { code: 'credential_refused', stage: 'sign-in', fix: oauth ? 'Sign in again.' : check };
  }
  if (isWebPage(reply) && status >= 500) {
    const meaning = "This is an HTML error page, probably an intermediary's.";
    return {
      code: 'web_page',
      stage: 'preflight',
      meaning,
      fix: 'Check that the server behind the proxy is running.',
    };
  }
  if (isWebPage(reply)) {
    const meaning = "This is a web page (HTML): a website's address, or an intermediary's error page.";
    return {
      code: 'web_page',
      stage: 'preflight',
      meaning,
      fix: "Use the server's MCP address, which often ends in /mcp.",
    };
  }
  const other = (fix: string): Omit<Explanation, 'message'> => ({
    code: 'http_error',
    stage: 'handshake',
    fix,
  });
  if (status === 400 || status === 405)
    return other('Check the address. An older server may need transport: sse.');
  if (status === 429) return other('The server is limiting requests. Wait, then try again.');
  if (status >= 500) return other('The fault is at the server. Try again later, or tell its operator.');
  return other("Check the address: a server's MCP address often ends in /mcp.");
}

/** A complete reply that is not the MCP answer that was wanted. */
export function statusFailure(reply: Reply, oauth: boolean, redactor: Redactor): ConnectionError {
  const { status } = reply;
  const { meaning, ...explanation } = explainStatus(reply, oauth);
  const body = redactor.redact(reply.text).slice(0, 20_000);
  const excerpt = redactor.excerpt(isWebPage(reply) ? body.replace(/<[^<>]*>/g, ' ') : body);
  const answer = `HTTP ${status} from ${redactor.address(reply.url)}${status < 300 ? ', but no MCP answer' : ''}`;
  // 408 and 499 can come from a proxy that had already passed the request on.
  const refused = status >= 400 && status < 500 && status !== 408 && status !== 499;
  return new ConnectionError({
    ...explanation,
    message: [`${answer}.`, meaning, excerpt && `It said: ${excerpt}`].filter(Boolean).join(' '),
    status,
    outcome: refused ? 'not_run' : 'unknown',
    retryAfterSeconds: secondsToWait(headerOf(reply, 'retry-after')) || undefined,
  });
}
