import { afterAll } from 'vitest';
import { Guard, systemDial } from '#net';
import { startGoogleEmulator } from '#test/google-emulator';
import { type App, type GoogleAccount } from '../index.ts';
import { connect } from './client.ts';

export const OWNER = 'owner@example.com';
export const scope = (name: string) => `https://www.googleapis.com/auth/${name}`;

export async function googleWorld() {
  const google = await startGoogleEmulator();
  const port = Number(new URL(google.url).port);
  // Even if the root address were ignored, nothing would reach Google.
  const guard = new Guard({
    privateHosts: [google.host],
    resolve: async () => [],
    dial: (_, __, signal) => systemDial('127.0.0.1', port, signal),
  });
  afterAll(() => Promise.all([guard.close(), google.close()]));

  async function signIn<A extends App>(
    create: (account: GoogleAccount, guard: Guard) => A,
    scopes: string[],
    overrides: Partial<GoogleAccount> = {},
  ) {
    const token = google.token(OWNER, scopes);
    const app = create(
      { accessToken: async () => token, scopes, rootUrl: google.url, backoffMs: 1, ...overrides },
      guard,
    );
    return { app, ...(await connect(app)) };
  }
  const sent = (line: RegExp) => google.requests.filter((request) => line.test(request.line));
  return { google, guard, signIn, sent };
}
