import { randomUUID } from 'node:crypto';
import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import type { Response } from 'express';
import type { ErrorBody } from '#contracts/common';
import { isDatabaseAway, Prisma } from '#db';
import { invalid, notFound, RoostError, STATUS_OF_KIND, unavailable } from '#errors';
import { Log } from '#platform';

/** Every failure leaves the API in one shape: a code, a message and a fix. */
@Catch()
export class ErrorFilter implements ExceptionFilter {
  constructor(private readonly log: Log) {}

  catch(thrown: unknown, host: ArgumentsHost): void {
    const response = host.switchToHttp().getResponse<Response>();
    const error = explain(thrown);
    const body = error ? { code: error.code, message: error.message, fix: error.fix } : this.report(thrown);
    if (response.headersSent) return void response.destroy();
    if (error?.retryAfterSeconds) response.set('retry-after', String(error.retryAfterSeconds));
    response.status(error ? STATUS_OF_KIND[error.kind] : 500).json(body satisfies ErrorBody);
  }

  private report(error: unknown): ErrorBody {
    const reference = randomUUID().slice(0, 8);
    this.log.error('a request failed', { reference, error });
    return {
      code: 'internal_error',
      message: 'Roost could not complete this request.',
      fix: `Try again. If it keeps failing, give the operator this reference: ${reference}.`,
    };
  }
}

function explain(error: unknown): RoostError | undefined {
  if (error instanceof RoostError) return error;
  if (isDatabaseAway(error))
    return unavailable(
      'database_unavailable',
      'Roost cannot reach its database just now.',
      'Try again shortly.',
    );
  // The record went away between the access check and the write.
  if (error instanceof Prisma.PrismaClientKnownRequestError && ['P2003', 'P2025'].includes(error.code)) {
    return notFound('record');
  }
  if (!(error instanceof HttpException) || error.getStatus() >= 500) return undefined;
  if (error.getStatus() === 404) return notFound('address');
  return invalid('invalid_request', error.message, 'Correct the request and send it again.');
}
