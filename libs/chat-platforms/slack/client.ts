import {
  type Logger,
  LogLevel,
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebAPIRequestError,
  type WebClientOptions,
} from '@slack/web-api';
import {
  type ChatError,
  createCaller,
  httpFailure,
  messageGone,
  networkFailure,
  rateLimited,
  refused,
  rejected,
  unconfirmed,
  unreachable,
} from '../chat-error.ts';
import { transportOf } from '../transport.ts';
import type { PlatformOptions } from '../types.ts';

const ignore = (): void => {};
/** The SDK would write to the console what is already reported as an error or a status. */
const logger: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

export function clientOptions({ apiBase, network }: PlatformOptions): WebClientOptions {
  return {
    fetch: transportOf(network).fetch,
    slackApiUrl: apiBase ?? 'https://slack.com/api',
    // By default the SDK repeats a failed call for half an hour, which can post a message twice.
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: 30_000,
    logger,
  };
}

export function missingScope(scopes: string): ChatError {
  const fix = scopes.includes('connections:write')
    ? 'Under Basic Information, generate an app-level token with that scope.'
    : 'Add it under OAuth & Permissions, then reinstall the app to the workspace.';
  return refused('chat_missing_scope', `The Slack app lacks a permission: ${scopes}.`, fix);
}

function platformFailure({ error, needed }: { error: string; needed?: string }): ChatError {
  if (
    /^(invalid_auth|not_authed|token_revoked|token_expired|account_inactive|not_allowed_token_type)$/.test(
      error,
    )
  ) {
    return refused(
      'chat_bad_token',
      `Slack does not accept a token (${error}).`,
      'Copy the bot token from Install App and the app-level token from Basic Information again.',
    );
  }
  if (
    /^(channel_not_found|thread_not_found|not_in_channel|is_archived|access_denied|restricted_action\w*)$/.test(
      error,
    )
  ) {
    return refused(
      'chat_no_access',
      `The bot may not use that Slack conversation (${error}).`,
      'Invite the bot to the channel with /invite, or choose another.',
    );
  }
  if (error === 'missing_scope') return missingScope(needed ?? 'unnamed');
  if (error === 'message_not_found') return messageGone('Slack');
  if (error === 'ratelimited' || error === 'rate_limited') return rateLimited('Slack', 30);
  // The last two: the workspace is being moved into an Enterprise organisation.
  if (/^(service_unavailable|team_added_to_org|org_login_required)$/.test(error))
    return unreachable('Slack', error);
  // After these, part of the call may have succeeded. The SDK also reports a body that is not JSON this way.
  if (/^(internal_error|fatal_error|request_timeout)$/.test(error) || !/^\w+$/.test(error)) {
    return unconfirmed('Slack', 'a fault on its side');
  }
  return rejected('Slack', error);
}

function classify(error: unknown): ChatError {
  if (error instanceof WebAPIRateLimitedError) return rateLimited('Slack', error.retryAfter);
  if (error instanceof WebAPIHTTPError) return httpFailure('Slack', error.statusCode);
  if (error instanceof WebAPIPlatformError) return platformFailure(error.data);
  return networkFailure('Slack', error instanceof WebAPIRequestError ? error.original : error);
}

export const call = createCaller('Slack', classify);
