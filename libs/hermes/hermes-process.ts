import type { Readable, Writable } from 'node:stream';
import type { Sandbox } from '#sandbox';

/** A running Hermes, however it was started. */
export interface HermesProcess {
  startedBy: 'fork' | 'cold';
  sandbox: Sandbox;
  stdin: Writable;
  stdout: Readable;
  /** The end of what it has written to stderr. It is the bot's text, and may quote a conversation. */
  lastWords(): string;
}

/** The part of a pino logger that is used here. */
export interface HermesLog {
  warn(details: object, message: string): void;
  debug(details: object, message: string): void;
}

export function keepTail(stream: Readable): () => string {
  let tail = '';
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    tail = (tail + chunk).slice(-4000);
  });
  return () => tail;
}
