import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Response } from 'express';

const SHOWN_INLINE = new Set([
  'image/png',
  'image/jpeg',
  'image/gif',
  'image/webp',
  'audio/mpeg',
  'audio/ogg',
  'audio/wav',
]);

/** Serves a file that a bot or a user made. Nothing in it can run in the workspace's origin. */
export async function sendDownload(
  response: Response,
  file: { name: string; mimeType: string; content: Uint8Array | Readable },
): Promise<void> {
  if (!SHOWN_INLINE.has(file.mimeType)) response.attachment(file.name);
  const keepsType = SHOWN_INLINE.has(file.mimeType) || file.mimeType === 'text/csv';
  response.set({
    'content-type': keepsType ? file.mimeType : 'application/octet-stream',
    'content-security-policy': "default-src 'none'; sandbox",
    'x-content-type-options': 'nosniff',
  });
  if (file.content instanceof Readable) await pipeline(file.content, response).catch(unlessReaderLeft);
  else response.end(file.content);
}

function unlessReaderLeft(error: NodeJS.ErrnoException): void {
  if (error.code !== 'ERR_STREAM_PREMATURE_CLOSE') throw error;
}
