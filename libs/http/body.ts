import { Readable } from 'node:stream';
import type { Request } from 'express';
import { invalid, tooLarge } from '#errors';

/** An upload, sent as `application/octet-stream`. One that declares too much is refused before it is read. */
export function streamBody(request: Request, maxMegabytes: number): Readable {
  if (request.readableEnded) {
    throw invalid('invalid_upload', 'The upload was sent as JSON.', 'Send it as application/octet-stream.');
  }
  const maxBytes = maxMegabytes * 2 ** 20;
  const refusal = tooLarge(
    'upload_too_large',
    `A file can be at most ${maxMegabytes} MB.`,
    'Send a smaller file.',
  );
  if (Number(request.headers['content-length']) > maxBytes) throw refusal;

  async function* limited(): AsyncGenerator<Buffer> {
    let size = 0;
    for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > maxBytes) throw refusal;
      yield chunk;
    }
  }
  // Whatever is not read is discarded, so that the sender gets to read the refusal.
  return Readable.from(limited(), { objectMode: false }).once('close', () => request.resume());
}

export async function readBody(request: Request, maxMegabytes: number): Promise<Buffer<ArrayBuffer>> {
  return Buffer.concat(await streamBody(request, maxMegabytes).toArray());
}
