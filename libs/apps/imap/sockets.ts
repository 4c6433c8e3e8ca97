import type { Socket } from 'node:net';
import { addAbortSignal } from 'node:stream';
import { RoostError, unavailable } from '#errors';
import { describeNetworkError, type Guard } from '#net';
import type { MailServer } from './settings.ts';

/** The mail libraries get a ready socket, so that they never resolve or dial a name themselves. */
export async function openSocket(
  guard: Guard,
  { host, port, security }: MailServer,
  signal: AbortSignal,
): Promise<Socket> {
  const socket = await (security === 'tls'
    ? guard.connectTls(host, port, signal)
    : guard.connect(host, port, signal));
  return addAbortSignal(signal, socket);
}

interface LibraryError {
  code?: string;
  /** nodemailer keeps the system's code here. */
  originalCode?: string;
  responseCode?: number;
  authenticationFailed?: boolean;
  serverResponseCode?: string;
  tlsFailed?: boolean;
}

/** Quotes no answer of the server's, which could repeat the password. */
export function connectionFailure(
  error: unknown,
  protocol: 'IMAP' | 'SMTP',
  { host, port }: MailServer,
): RoostError {
  if (error instanceof RoostError) return error;
  const {
    code,
    originalCode,
    responseCode = 0,
    authenticationFailed,
    serverResponseCode,
    tlsFailed,
  } = error as LibraryError;
  const server = `The ${protocol} server ${host}:${port}`;
  if (
    serverResponseCode === 'UNAVAILABLE' ||
    (code === 'EAUTH' && responseCode >= 400 && responseCode < 500)
  ) {
    return unavailable(
      'mail_unavailable',
      `${server} cannot check passwords at the moment.`,
      'Try again later.',
    );
  }
  if (authenticationFailed || code === 'EAUTH') {
    return new RoostError({
      kind: 'unauthenticated',
      code: 'sign_in_required',
      message: `${server} refused the user name or password.`,
      fix: 'Use an app password, not the usual one, and check that the provider has IMAP and SMTP turned on.',
    });
  }
  const failure = describeNetworkError(
    originalCode ? Object.assign(new Error(), { code: originalCode }) : error,
    `https://${host}:${port}`,
  );
  if (failure.code !== 'network_error' || !(tlsFailed || code === 'ETLS')) return failure;
  return unavailable(
    'tls_failed',
    `${server} did not start TLS, so the password was not sent.`,
    'Check the port: 993 and 465 take TLS, 143 and 587 take STARTTLS.',
  );
}
