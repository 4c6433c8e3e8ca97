import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { conflict } from '#errors';
import { http } from '../node-http.ts';
import type { Grant, OAuthTarget, SignInSettings } from './grant.ts';
import { isLoopback } from './oauth-http.ts';
import { answers, beginSignIn, finishSignIn, type SignInOptions, signInTimedOut } from './sign-in.ts';

export interface BrowserPrompt {
  authorizationUrl: string;
  /** The loopback port that waits for the browser. */
  port: number;
  /** Takes the address that the browser ended on. False if it is not the answer to this sign-in. */
  paste: (address: string) => boolean;
}

/** A whole sign-in in one process: the answer comes to a loopback port, or is pasted. */
export async function signInWithBrowser(
  target: OAuthTarget,
  options: SignInOptions & { show(prompt: BrowserPrompt): void },
): Promise<Grant> {
  const server = http.createServer();
  const answer = Promise.withResolvers<URLSearchParams>();
  let timer: NodeJS.Timeout | undefined;
  const abort = (): void => answer.reject(options.signal?.reason);
  try {
    const { redirectUri, port } = await listen(
      server,
      target.oauth ?? {},
      options.previous?.client.redirectUri,
    );
    const { authorizationUrl, pending } = await beginSignIn(target, { ...options, redirectUri });
    const paste = (address: string): boolean => {
      const params = new URLSearchParams(
        /[^?]*$/.exec(address.trim().replace(/^["'<]|["'>]$|#.*/g, ''))?.[0],
      );
      if (!answers(pending, params)) return false;
      answer.resolve(params);
      return true;
    };
    server.on('request', (request, response) => {
      // A stray request, such as for an icon, must not end the sign-in.
      const accepted = paste(request.url ?? '');
      response.writeHead(accepted ? 200 : 400, {
        'content-type': 'text/plain; charset=utf-8',
        'cache-control': 'no-store',
      });
      response.end(
        accepted
          ? 'You can close this tab and return to the terminal.'
          : 'This is not the sign-in that Roost is waiting for.',
      );
    });
    timer = setTimeout(() => answer.reject(signInTimedOut()), pending.expiresAt - Date.now());
    options.signal?.addEventListener('abort', abort);
    options.show({ authorizationUrl, port, paste });
    return await finishSignIn(pending, await answer.promise, { ...options, tls: target.tls });
  } finally {
    clearTimeout(timer);
    options.signal?.removeEventListener('abort', abort);
    server.close();
    server.closeAllConnections();
  }
}

function loopbackAddress(uri: string | undefined): URL | undefined {
  const url = URL.parse(uri ?? '');
  return url && isLoopback(url) ? url : undefined;
}

/** Binds before the callback is named, so that registration, authorisation and listening all use one address. */
async function listen(
  server: Server,
  settings: SignInSettings,
  earlierUri: string | undefined,
): Promise<{ redirectUri: string; port: number }> {
  const configured = loopbackAddress(settings.redirectUri);
  const fixedPort = settings.redirectPort || (configured && Number(configured.port || 80));
  const bind = (port: number): Promise<boolean> =>
    once(server.listen(port, configured?.hostname === '[::1]' ? '::1' : '127.0.0.1'), 'listening').then(
      () => true,
      () => false,
    );

  if (
    !(await bind(fixedPort ?? Number(loopbackAddress(earlierUri)?.port ?? 0))) &&
    (fixedPort || !(await bind(0)))
  ) {
    throw conflict(
      'callback_port_busy',
      `Roost cannot listen on port ${fixedPort} for the sign-in's answer.`,
      'Stop the program that uses it, or change oauth.redirect_uri here and at the vendor.',
    );
  }
  const { port } = server.address() as AddressInfo;
  return {
    port,
    redirectUri: settings.redirectUri ?? `http://${settings.redirectHost ?? '127.0.0.1'}:${port}/callback`,
  };
}
