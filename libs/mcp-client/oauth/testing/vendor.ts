import { Agent } from 'undici';
import { afterAll, beforeEach } from 'vitest';
import { startAuthorizationServer } from '#test/authorization-server';
import { beginSignIn, finishSignIn } from '../index.ts';

export const network = {
  dispatcher: () => new Agent(),
  connect: () => Promise.reject(new Error('OAuth opens no raw socket')),
};
export const redirectUri = 'https://roost.example.com/callback';

/** One vendor for a file, with its faults and counts reset before each test. */
export async function useVendor(options = {}) {
  const vendor = await startAuthorizationServer(options);
  afterAll(() => vendor.close());
  beforeEach(() => {
    vendor.intercept = undefined;
    vendor.resource = vendor.mcpUrl;
    vendor.counts = { registrations: 0, refreshes: 0, revocations: 0 };
  });
  const target = { url: vendor.mcpUrl };
  const begin = (oauth = {}, more = {}) =>
    beginSignIn({ ...target, oauth }, { network, redirectUri, ...more });
  return {
    vendor,
    target,
    begin,
    signIn: async (oauth = {}, more = {}) => {
      const { authorizationUrl, pending } = await begin(oauth, more);
      const callback = await vendor.approve(authorizationUrl);
      // Through JSON, as between two processes.
      return finishSignIn(JSON.parse(JSON.stringify(pending)), callback.searchParams, { network });
    },
    /** Changes the vendor's replies on paths that match. */
    rewrite: (path, change) => {
      vendor.intercept = async (ctx, next) => {
        await next();
        if (path.test(ctx.path)) change(ctx);
      };
    },
    call: (authorization, name = 'whoami') =>
      fetch(vendor.mcpUrl, {
        method: 'POST',
        headers: {
          authorization,
          'content-type': 'application/json',
          accept: 'application/json, text/event-stream',
        },
        body: JSON.stringify({
          jsonrpc: '2.0',
          id: 1,
          method: 'tools/call',
          params: { name, arguments: {} },
        }),
      }),
  };
}
