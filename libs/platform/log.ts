import { AsyncLocalStorage } from 'node:async_hooks';
import type { LoggerService } from '@nestjs/common';
import { type Logger, pino } from 'pino';
import type { Settings } from './settings.ts';

type Fields = Record<string, unknown>;

const context = new AsyncLocalStorage<Fields>();

/** JSON lines on standard output. Log identifiers (`runId`, `botId`), never content or credentials. */
export class Log {
  constructor(private readonly logger: Logger) {}

  static create(settings: Settings): Log {
    return new Log(
      pino({
        level: settings.logLevel,
        serializers: { error: describe },
        mixin: () => ({ ...context.getStore() }),
      }),
    );
  }

  /** Adds the fields to every line that `work` logs, also after it has awaited. */
  within<T>(fields: Fields, work: () => T): T {
    return context.run(fields, work);
  }

  debug(message: string, fields: Fields = {}): void {
    this.logger.debug(fields, message);
  }

  info(message: string, fields: Fields = {}): void {
    this.logger.info(fields, message);
  }

  warn(message: string, fields: Fields = {}): void {
    this.logger.warn(fields, message);
  }

  error(message: string, fields: Fields = {}): void {
    this.logger.error(fields, message);
  }

  /** For work that nobody awaits. */
  background(what: string, work: Promise<unknown>, fields: Fields = {}): void {
    work.catch((error: unknown) => this.error(`${what} failed`, { ...fields, error }));
  }
}

// Libraries hang whole requests, headers included, on their errors: keep only the words.
function describe(error: unknown, depth = 0): unknown {
  if (!(error instanceof Error)) return String(error);
  const cause = error.cause && depth < 3 ? describe(error.cause, depth + 1) : undefined;
  return { code: (error as { code?: unknown }).code, stack: error.stack, cause };
}

/** Sends Nest's own messages to the log, where its start-up chatter is debug detail. */
export function nestLogger(log: Log): LoggerService {
  return {
    log: (message) => log.debug(String(message)),
    warn: (message) => log.warn(String(message)),
    error: (error, detail) => log.error(String(error), { error: detail }),
  };
}
