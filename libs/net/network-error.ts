import { RoostError, unavailable } from '#errors';

interface Explanation {
  matches: RegExp;
  code: string;
  cause: string;
  fix: string;
}

const CHECK_SERVER = 'Check the address and port, and that the server is running.';
const EXPLANATIONS: Explanation[] = [
  {
    matches: /^(ENOTFOUND|ENODATA|EAI_)/,
    code: 'dns_failed',
    cause: 'could not be found in DNS',
    fix: 'Check the spelling of the address.',
  },
  {
    matches: /^ECONNREFUSED/,
    code: 'connection_refused',
    cause: 'refused the connection',
    fix: CHECK_SERVER,
  },
  {
    matches: /^E(HOST|NET)UNREACH/,
    code: 'unreachable',
    cause: 'cannot be reached from this network',
    fix: 'Check the address, and any firewall or proxy on the way.',
  },
  {
    matches: /TIME_?D?OUT/i,
    code: 'timeout',
    cause: 'did not answer in time',
    fix: `${CHECK_SERVER} Then try again.`,
  },
  {
    matches: /ALERT.*(CERTIFICATE|UNKNOWN_CA)/,
    code: 'tls_client_certificate',
    cause: 'wants a client certificate that it trusts',
    fix: 'Give the connection a valid client certificate and its key.',
  },
  {
    matches: /^CERT_(HAS_EXPIRED|NOT_YET_VALID)/,
    code: 'tls_expired',
    cause: 'has a certificate that has expired or is not valid yet',
    fix: "Renew the server's certificate, or correct this machine's clock.",
  },
  {
    matches: /ALTNAME/,
    code: 'tls_wrong_host',
    cause: 'has a certificate for another name',
    fix: 'Use the name that the certificate was issued for.',
  },
  {
    matches: /SELF_SIGNED|^UNABLE_TO_(VERIFY|GET_ISSUER)|^CERT_|^INVALID_CA/,
    code: 'tls_untrusted',
    cause: 'has a certificate from an authority that is not trusted',
    fix: "Supply that authority's certificate as a CA bundle, or have the server send its whole chain.",
  },
  {
    matches: /^ERR_(SSL|TLS)_|^EPROTO/,
    code: 'tls_failed',
    cause: 'did not complete a TLS handshake',
    fix: 'Check that this port speaks TLS 1.2 or later.',
  },
  {
    matches: /^(ECONNRESET|EPIPE|UND_ERR_SOCKET)/,
    code: 'connection_lost',
    cause: 'closed the connection',
    fix: "Try again. If it goes on, look at the server's log.",
  },
];

function causesOf(error: unknown): Error[] {
  const causes: Error[] = [];
  for (let next = error; next instanceof Error && !causes.includes(next); next = next.cause)
    causes.push(next);
  return causes;
}

/** The RoostError that a library wrapped in errors of its own, if there is one. */
export function findRoostError(error: unknown): RoostError | undefined {
  return causesOf(error).find((cause) => cause instanceof RoostError);
}

/** Names the cause and the fix. Only the host is quoted, because paths and queries can hold secrets. */
export function describeNetworkError(error: unknown, url: string | URL): RoostError {
  const known = findRoostError(error);
  if (known) return known;
  const host = URL.parse(String(url))?.host || 'The server';
  const labels = causesOf(error)
    .reverse()
    .map(({ code, name }: NodeJS.ErrnoException) => (typeof code === 'string' ? code : name));
  for (const label of labels) {
    const found = EXPLANATIONS.find(({ matches }) => matches.test(label));
    if (found) return unavailable(found.code, `${host} ${found.cause}.`, found.fix, error);
  }
  return unavailable(
    'network_error',
    `${host} could not be reached (${labels[0] ?? 'no reason given'}).`,
    CHECK_SERVER,
    error,
  );
}
