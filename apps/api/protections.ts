import type { RequestHandler } from 'express';
import helmet from 'helmet';
import { forbidden } from '#errors';
import type { Settings } from '#platform';

const LOOPBACK_NAMES = ['127.0.0.1', 'localhost', '[::1]', '::1'];

export function browserProtections(settings: Settings): RequestHandler[] {
  const headers = helmet({
    contentSecurityPolicy: {
      useDefaults: false,
      directives: {
        defaultSrc: ["'self'"],
        // No remote image: its address could carry a conversation to a stranger.
        imgSrc: ["'self'", 'data:', 'blob:'],
        objectSrc: ["'none'"],
        baseUri: ["'none'"],
        formAction: ["'self'"],
        frameAncestors: ["'none'"],
      },
    },
    // Sign-in pop-ups must stay reachable from the page that opened them.
    crossOriginOpenerPolicy: { policy: 'same-origin-allow-popups' },
    strictTransportSecurity: settings.publicUrl.startsWith('https:') && { includeSubDomains: false },
  });
  const noStore: RequestHandler = (_, response, next) => {
    response.set('cache-control', 'no-store');
    next();
  };
  return [headers, noStore, ...(LOOPBACK_NAMES.includes(settings.host) ? [knownHostsOnly(settings)] : [])];
}

/** A web page can point its own name at 127.0.0.1, and so reach a server that is meant for this machine alone. */
function knownHostsOnly(settings: Settings): RequestHandler {
  const known = new Set([...LOOPBACK_NAMES, new URL(settings.publicUrl).hostname]);
  return (request, _, next) => {
    if (known.has(request.hostname)) return next();
    next(
      forbidden(
        'unknown_host',
        'Roost is not served under this name.',
        'Set ROOST_PUBLIC_URL to this address.',
      ),
    );
  };
}
