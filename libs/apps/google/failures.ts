import { z } from 'zod';
import { conflict, forbidden, invalid, RoostError, secondsToWait, tooLarge, unavailable } from '#errors';

const Reasons = z.array(z.object({ reason: z.string().optional() })).default([]);
const ErrorBody = z.object({ error: z.object({ message: z.string(), errors: Reasons, details: Reasons }) });

/** Gmail gives the end of a limit, which for sending can be hours away, in the message and not in a header. */
function waitNamedIn(message: string): number | undefined {
  const until = Date.parse(/Retry after (\S+Z)/.exec(message)?.[1] ?? '');
  return until > Date.now() ? Math.ceil((until - Date.now()) / 1000) : undefined;
}

/** Google reports rate limits as 403 or 429, so the reason decides, not the status. */
export async function googleFailure(response: Response): Promise<RoostError> {
  const { status, headers } = response;
  const error = ErrorBody.safeParse(await response.json().catch(() => undefined)).data?.error;
  const reasons = [...(error?.errors ?? []), ...(error?.details ?? [])].map(({ reason }) => reason).join(' ');
  const message = `Google answered ${status}${error ? `: ${error.message.slice(0, 500).replace(/\.$/, '')}` : ''}.`;

  if (status === 401) {
    return new RoostError({
      kind: 'unauthenticated',
      code: 'sign_in_required',
      message: 'Google no longer accepts this sign-in.',
      fix: 'The owner must sign in again, under Apps.',
    });
  }
  if (/dailyLimitExceeded|quotaExceeded/i.test(reasons)) {
    return new RoostError({
      kind: 'rate_limited',
      code: 'quota_exceeded',
      message,
      fix: "A quota of the account or of the operator's Google project is used up. Trying again soon will not help.",
    });
  }
  if (status === 429 || /rate_?limit_?exceeded/i.test(reasons)) {
    const retryAfterSeconds = secondsToWait(headers.get('retry-after')) || waitNamedIn(message);
    const fix = `Nothing was changed. Try again ${retryAfterSeconds ? `in ${retryAfterSeconds} seconds` : 'later'}.`;
    return new RoostError({ kind: 'rate_limited', code: 'rate_limited', message, fix, retryAfterSeconds });
  }
  if (/insufficientPermissions|SCOPE_INSUFFICIENT/.test(reasons)) {
    return forbidden('scope_missing', message, 'The owner must sign in again and tick every permission.');
  }
  if (/accessNotConfigured|SERVICE_DISABLED/.test(reasons)) {
    return forbidden(
      'api_disabled',
      message,
      'The operator must enable this API in their Google Cloud project.',
    );
  }
  if (reasons.includes('exportSizeLimitExceeded'))
    return tooLarge(
      'file_too_large',
      'Google exports at most 10 MB of a document.',
      'Give the owner its link.',
    );
  if (reasons.includes('domainPolicy'))
    return forbidden(
      'google_refused',
      message,
      "The account's Google Workspace administrator must allow this app.",
    );
  if (status === 403) return forbidden('google_refused', message, 'Check that this account may do that.');
  if (status === 404 || status === 410) {
    return new RoostError({
      kind: 'not_found',
      code: 'not_found',
      message,
      fix: 'It may have been deleted. Look for its id again.',
    });
  }
  if (status === 412)
    return conflict('changed_meanwhile', 'Someone changed it meanwhile.', 'Read it again, then retry.');
  if (status >= 500) return unavailable('google_unavailable', message, 'Try again later.');
  return invalid('google_rejected', message, 'Correct the arguments.');
}
