import { tooLarge } from '#errors';

/** Reads a web or Node stream into memory, and cancels it as soon as it passes the limit. */
export async function readLimited(body: AsyncIterable<Uint8Array> | null, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.byteLength;
    if (size > maxBytes) {
      throw tooLarge(
        'body_too_large',
        `The content is larger than the limit of ${maxBytes.toLocaleString('en')} bytes.`,
        'Use something smaller, or take it in parts.',
      );
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, size);
}
