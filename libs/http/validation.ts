import { StandardSchemaValidationPipe } from '@nestjs/common';
import { json, type RequestHandler } from 'express';
import { invalid, messageOf, type RoostError, tooLarge } from '#errors';

const MAX_JSON_MEGABYTES = 2;
const MAX_REPORTED_ISSUES = 5;

function invalidRequest(message: string): RoostError {
  return invalid('invalid_request', message, 'Correct the request and send it again.');
}

export const validationPipe = new StandardSchemaValidationPipe({
  exceptionFactory: (issues) =>
    invalidRequest(
      issues
        .slice(0, MAX_REPORTED_ISSUES)
        .map(({ path, message }) =>
          path?.length ? `${(path as PropertyKey[]).join('.')}: ${message}` : message,
        )
        .join('\n'),
    ),
});

// Postgres stores neither, and changing them silently would change what the user sent.
function refuseUnstorable(key: string, value: unknown): unknown {
  for (const text of typeof value === 'string' ? [key, value] : [key]) {
    if (text.includes('\0') || !text.isWellFormed())
      throw new Error('it holds a NUL or half a surrogate pair');
  }
  return value;
}

const parseJson = json({ limit: `${MAX_JSON_MEGABYTES}mb`, inflate: false, reviver: refuseUnstorable });

export const jsonBodies: RequestHandler = (request, response, next) => {
  if (request.url.includes('%00')) return next(invalidRequest('The address holds a NUL character.'));
  // Another service chooses what a webhook's body is, so its route reads the bytes.
  if (request.path.startsWith('/api/hooks/')) return next();
  // An MCP server reads its own, once it knows the client: tools' arguments are larger, and are not stored.
  if (request.path.startsWith('/api/mcp/')) return next();
  parseJson(request, response, (error?: unknown) => {
    if (!error) return next();
    if ((error as { type?: string }).type !== 'entity.too.large') {
      return next(invalidRequest(`The body is not usable JSON: ${messageOf(error).replace(/, .*/s, '')}.`));
    }
    next(
      tooLarge(
        'body_too_large',
        `A request can be at most ${MAX_JSON_MEGABYTES} MB.`,
        'Send long text as a file.',
      ),
    );
  });
};
