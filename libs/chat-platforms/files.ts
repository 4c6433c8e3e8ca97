import { RoostError } from '#errors';
import { readLimited } from '#net';
import { type ChatError, httpFailure, refused } from './chat-error.ts';
import type { Transport } from './transport.ts';
import type { IncomingFile, OutgoingFile } from './types.ts';

export const MEGABYTE = 1024 * 1024;
export const TRANSFER_TIMEOUT_MS = 120_000;

export function fileTooLarge(maxBytes: number): ChatError {
  const limit = maxBytes >= MEGABYTE ? `${Math.floor(maxBytes / MEGABYTE)} MB` : `${maxBytes} bytes`;
  const fix = 'Send a smaller file, or use the web workspace.';
  return refused('chat_file_too_large', `The file is larger than the limit of ${limit}.`, fix);
}

export function incomingFile(
  file: { ref: string; name: string; mimeType?: string; size?: number },
  voice: boolean,
): IncomingFile {
  const mimeType = file.mimeType ?? 'application/octet-stream';
  const image = /^image\/(png|jpeg|gif|webp)\b/.test(mimeType);
  return { ...file, mimeType, kind: voice ? 'voice' : image ? 'image' : 'file' };
}

export function checkedUpload({ name, data }: OutgoingFile, maxBytes: number): OutgoingFile {
  if (data.length > maxBytes) throw fileTooLarge(maxBytes);
  if (data.length === 0) {
    throw refused('chat_file_empty', 'The file is empty.', 'Chat platforms take only files with content.');
  }
  // The name travels in a multipart header.
  return { name: name.replace(/[\p{Cc}"/\\;]/gu, '_').trim() || 'file', data };
}

interface Download {
  platform: string;
  url: string;
  /** The platform's own file store. An event can name any address, and no other is ever fetched. */
  origin: string;
  headers?: Record<string, string>;
  maxBytes: number;
  transport: Transport;
}

export async function downloadFile(download: Download): Promise<Buffer> {
  const { platform, url, origin, headers, maxBytes, transport } = download;
  if (URL.parse(url)?.origin !== new URL(origin).origin) {
    throw refused('chat_file_external', `The file is not stored on ${platform}.`, 'Upload the file itself.');
  }
  const signal = AbortSignal.timeout(TRANSFER_TIMEOUT_MS);
  const response = await transport.fetch(url, { headers, redirect: 'manual', signal });
  if (!response.ok) {
    await response.body?.cancel();
    if (response.status === 429 || response.status >= 500) throw httpFailure(platform, response.status);
    const message = `${platform} did not hand over the file (HTTP ${response.status}).`;
    throw refused(
      'chat_file_unavailable',
      message,
      'Send the file again. If that fails too, test the account.',
    );
  }
  return readLimited(response.body, maxBytes).catch((error: unknown) => {
    throw error instanceof RoostError ? fileTooLarge(maxBytes) : error;
  });
}
