import { randomUUID } from 'node:crypto';
import type { RequestHandler } from 'express';
import type { Log } from '#platform';
import { metrics } from './instruments.ts';

/** Gives each request an id, which is in its reply and in whatever it logs, and times it by its route's pattern. */
export function observeRequests(log: Log): RequestHandler {
  return (request, response, next) => {
    const requestId = randomUUID();
    const started = performance.now();
    response.setHeader('x-request-id', requestId);
    response.once('close', () => {
      const route = (request.route as { path: string } | undefined)?.path;
      // A stream lasts as long as its reader stays, which says nothing of the API's speed.
      if (!route || !response.headersSent || response.hasHeader('x-accel-buffering')) return;
      const seconds = (performance.now() - started) / 1000;
      const { method } = request;
      metrics.requests.observe(
        { method, route, status: `${Math.floor(response.statusCode / 100)}xx` },
        seconds,
      );
      log.debug('a request was answered', { requestId, method, route, status: response.statusCode, seconds });
    });
    log.within({ requestId }, next);
  };
}
