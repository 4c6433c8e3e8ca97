import { setTimeout as sleep } from 'node:timers/promises';
import { invalid, RoostError } from '#errors';
import { DEVICE_GRANT } from './client-identity.ts';
import { assertSecure, discover } from './discovery.ts';
import { authorizationUnavailable, quote } from './errors.ts';
import type { Grant, OAuthTarget } from './grant.ts';
import { positiveField, textField } from './oauth-http.ts';
import {
  prepareGrant,
  signInDenied,
  type SignInOptions,
  signInTimedOut,
  signInTimeoutMs,
} from './sign-in.ts';
import { postAsClient, Refusal, requestGrant } from './token-endpoint.ts';

export interface DevicePrompt {
  verificationUrl: string;
  userCode: string;
}

/** RFC 8628: shows a code to enter on any other device, and waits until that is done. */
export async function signInOnDevice(
  target: OAuthTarget,
  options: SignInOptions & { show(prompt: DevicePrompt): void },
): Promise<Grant> {
  const http = { ...options, tls: target.tls };
  // Asked first, so that no client is registered for a flow that the server lacks.
  const { deviceEndpoint } =
    options.provider ?? (await discover(target, http, options.wwwAuthenticate)).server;
  if (!deviceEndpoint) {
    throw invalid(
      'device_flow_unsupported',
      'This server does not offer the device flow.',
      'Sign in with a browser. On a remote host, paste the address that the browser ends on.',
    );
  }
  const basis = await prepareGrant(target, undefined, options);
  const request = { scope: basis.scopes.join(' '), resource: basis.resource };
  const { fields, client } = await postAsClient(deviceEndpoint, request, basis, http);
  const deviceCode = textField(fields, 'device_code');
  const userCode = textField(fields, 'user_code');
  // Google spells the last one its own way.
  const link = ['verification_uri_complete', 'verification_uri', 'verification_url']
    .map((name) => textField(fields, name))
    .find(Boolean);
  if (!deviceCode || !userCode || !link)
    throw authorizationUnavailable('The server answered without a device code.');
  assertSecure(link, target.url);
  options.show({ verificationUrl: new URL(link).href, userCode: quote(userCode) });

  const deadline =
    Date.now() + Math.min(signInTimeoutMs(target), (positiveField(fields, 'expires_in') ?? Infinity) * 1000);
  let intervalMs = (positiveField(fields, 'interval') ?? 5) * 1000;
  while (Date.now() < deadline) {
    await sleep(Math.min(intervalMs, deadline - Date.now()), undefined, { signal: options.signal });
    try {
      return await requestGrant(
        { ...basis, client },
        { grant_type: DEVICE_GRANT, device_code: deviceCode },
        http,
      );
    } catch (error) {
      const reason = error instanceof Refusal ? error.reason : error instanceof RoostError && error.code;
      if (reason === 'access_denied') throw signInDenied();
      if (reason === 'expired_token') break;
      if (reason === 'slow_down' || reason === 'authorization_unavailable') intervalMs += 5000;
      else if (reason !== 'authorization_pending') throw error;
    }
  }
  throw signInTimedOut();
}
