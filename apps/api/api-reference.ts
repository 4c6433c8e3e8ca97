import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Router, static as serveStatic } from 'express';
import { CLIENT_HEADER } from '#contracts/accounts';

const PAGE = `<!doctype html>
<html lang="en">
  <meta charset="utf-8" />
  <meta name="viewport" content="width=device-width, initial-scale=1" />
  <title>Roost API</title>
  <link rel="icon" href="data:," />
  <link rel="stylesheet" href="/api/reference/swagger-ui.css" />
  <main id="reference"></main>
  <script src="/api/reference/swagger-ui-bundle.js"></script>
  <script src="/api/reference/start.js"></script>
</html>`;

// The header lets "Try it out" act as whoever is signed in.
const START = `SwaggerUIBundle({
  url: '/api/openapi.json',
  dom_id: '#reference',
  docExpansion: 'none',
  filter: true,
  validatorUrl: null,
  requestInterceptor: (request) => ({ ...request, headers: { ...request.headers, '${CLIENT_HEADER}': 'reference' } }),
});`;

/** Swagger UI on a page of our own, because the one that Nest makes needs inline styles, which the policy refuses. */
export function apiReference(): Router {
  const assets = serveStatic(dirname(fileURLToPath(import.meta.resolve('swagger-ui-dist'))));
  return Router()
    .get('/', (_, response) => void response.type('html').send(PAGE))
    .get('/start.js', (_, response) => void response.type('js').send(START))
    .get(['/swagger-ui.css', '/swagger-ui-bundle.js'], assets);
}
