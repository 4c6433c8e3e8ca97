import type { IncomingMessage, ServerResponse } from 'node:http';
import { invalid, tooLarge } from '#errors';

/** On events rather than an async iterator, which would cost a tenth of a tool call. */
export function readJson(request: IncomingMessage, maxMegabytes: number): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let room = maxMegabytes * 2 ** 20;
    request.on('error', reject);
    request.on('data', (chunk: Buffer) => {
      room -= chunk.length;
      if (room >= 0) return void chunks.push(chunk);
      request.pause();
      reject(tooLarge('request_too_large', `A request can be at most ${maxMegabytes} MB.`, 'Send less.'));
    });
    request.on('end', () => {
      try {
        resolve(JSON.parse(Buffer.concat(chunks).toString()));
      } catch {
        reject(invalid('invalid_json', 'The request is not JSON.', 'Send JSON.'));
      }
    });
  });
}

/** A string is taken to be JSON already. */
export function sendJson(response: ServerResponse, status: number, body: object | string): void {
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  response.writeHead(status, {
    'content-type': 'application/json',
    'content-length': Buffer.byteLength(text),
  });
  response.end(text);
}
