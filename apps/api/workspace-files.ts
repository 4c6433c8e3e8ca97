import { type RequestHandler, static as serveStatic } from 'express';
import { packagePath } from '#toolchain';

const SERVER_PATHS = /^\/(api|assets|healthz|readyz|metrics|\.well-known)(\/|$)/;

/** The built web workspace. Its pages are routed in the browser, so each of them gets the same document. */
export function serveWorkspace(): RequestHandler {
  const root = packagePath('dist/web');
  const files = serveStatic(root, {
    index: false,
    setHeaders(response, path) {
      if (path.startsWith(`${root}/assets/`))
        response.setHeader('cache-control', 'public, max-age=31536000, immutable');
    },
  });
  return (request, response, next) => {
    if (request.path.startsWith('/api/')) return next();
    files(request, response, () => {
      if (request.method === 'GET' && !SERVER_PATHS.test(request.path))
        response.sendFile('index.html', { root });
      else next();
    });
  };
}
