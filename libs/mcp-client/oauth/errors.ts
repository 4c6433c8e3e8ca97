import { RoostError, unavailable } from '#errors';

export function signInRequired(reason: string): RoostError {
  return new RoostError({
    kind: 'unauthenticated',
    code: 'sign_in_required',
    message: reason,
    fix: 'Sign in to this server.',
  });
}

/** A failure that says nothing about the grant, and may pass. */
export function authorizationUnavailable(message: string, cause?: unknown): RoostError {
  return unavailable(
    'authorization_unavailable',
    message,
    'Try again shortly. Any earlier sign-in is kept.',
    cause,
  );
}

/** Another party's words, made short and plain, without any of the secrets that it was sent. */
export function quote(text: string, secrets: (string | undefined)[] = []): string {
  const hidden = secrets.reduce<string>(
    (rest, secret) => (secret ? rest.replaceAll(secret, '[hidden]') : rest),
    text,
  );
  return hidden
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .slice(0, 200);
}

/** An address without its query, which can hold a key. */
export function shownAddress(url: string | URL): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}
