import type { Readable, Writable } from 'node:stream';
import { z } from 'zod';
import { defineBotStream } from '#leases';

const ShellRequest = z.object({
  keyId: z.uuid(),
  /** Neither means a login shell. */
  command: z.string().optional(),
  sftp: z.boolean().optional(),
  terminal: z.object({ type: z.string(), size: z.string() }).optional(),
});
export type ShellRequest = z.infer<typeof ShellRequest>;

/** One SSH channel, between the API that took the login and the bot's worker. */
export const shellStream = defineBotStream('ssh', ShellRequest);

/** `size` is "ROWS COLUMNS", and `exit` a status, both as text. */
export const FRAME = { input: 0, inputEnd: 1, size: 2, output: 3, errors: 4, exit: 5, alive: 6 } as const;

const HEAD_BYTES = 5;

/** Resolves once the stream has taken the bytes, which keeps a fast sender from filling memory. */
export function write(stream: Writable, bytes: Buffer): Promise<void> {
  return new Promise((resolve, reject) => {
    stream.write(bytes, (error) => (error ? reject(error) : resolve()));
  });
}

export function sendFrame(socket: Writable, kind: number, content: Buffer | string = ''): Promise<void> {
  const frame = Buffer.concat([Buffer.alloc(HEAD_BYTES, kind), Buffer.from(content)]);
  frame.writeUInt32BE(frame.length - HEAD_BYTES, 1);
  return write(socket, frame);
}

export async function sendAll(socket: Writable, kind: number, source: Readable): Promise<void> {
  for await (const chunk of source.iterator({ destroyOnReturn: false }))
    await sendFrame(socket, kind, chunk as Buffer);
}

export async function* readFrames(socket: Readable): AsyncGenerator<{ kind: number; content: Buffer }> {
  let pending = Buffer.alloc(0);
  for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
    pending = Buffer.concat([pending, chunk as Buffer]);
    while (pending.length >= HEAD_BYTES) {
      const end = HEAD_BYTES + pending.readUInt32BE(1);
      if (pending.length < end) break;
      yield { kind: pending.readUInt8(0), content: pending.subarray(HEAD_BYTES, end) };
      pending = pending.subarray(end);
    }
  }
}
