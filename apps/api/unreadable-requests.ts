import { maxHeaderSize, type Server, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import type { ErrorBody } from '#contracts/common';

const DRAIN_MS = 5000;

const MALFORMED = {
  status: 400,
  code: 'invalid_request',
  message: 'The request is not valid HTTP, or did not arrive in time.',
  fix: 'Correct the request and send it again.',
};
const TOO_LARGE = {
  status: 431,
  code: 'headers_too_large',
  message: `The address and the headers together are over ${maxHeaderSize / 1024} KB.`,
  fix: "Shorten the address, or clear this site's cookies.",
};

/** Node refuses these before any route sees them, with no body, and hangs up on a client that is still sending. */
export function explainUnreadableRequests(server: Server): void {
  const answering = new WeakMap<Duplex, { writableFinished: boolean }>();
  server.on('request', (request, response) => answering.set(request.socket, response));
  server.on('clientError', (error: NodeJS.ErrnoException, socket) => {
    // Each further piece of a refused request comes here too.
    if (socket.writableEnded) return;
    if (!socket.writable || answering.get(socket)?.writableFinished === false) return void socket.destroy();
    const { status, ...body } = error.code === 'HPE_HEADER_OVERFLOW' ? TOO_LARGE : MALFORMED;
    const text = JSON.stringify(body satisfies ErrorBody);
    const head = [
      `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
      'content-type: application/json',
      `content-length: ${Buffer.byteLength(text)}`,
      'connection: close',
    ];
    socket.end(`${head.join('\r\n')}\r\n\r\n${text}`);
    setTimeout(() => socket.destroy(), DRAIN_MS).unref();
  });
}
