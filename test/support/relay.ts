import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** Stands between a process and a loopback server, as a network that can fail. `url` is the server's, through it. */
export async function startRelay(serverUrl: string) {
  const url = new URL(serverUrl);
  const port = Number(url.port);
  const sockets = new Set<Socket>();
  let isCut = false;
  let doomed: string | undefined;

  function carry(from: Socket, to: Socket, isLost: (chunk: Buffer) => boolean) {
    sockets.add(from);
    from.on('data', (chunk: Buffer) => (isLost(chunk) ? from.destroy() : to.write(chunk)));
    from.on('error', () => {}).on('close', () => (sockets.delete(from), to.end()));
    if (isCut) from.pause();
  }

  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port, host: '127.0.0.1', noDelay: true });
    let losesCommit = false;
    carry(client, upstream, (chunk) => {
      if (doomed && chunk.includes(doomed)) [losesCommit, doomed] = [true, undefined];
      return false;
    });
    carry(upstream, client, (chunk) => losesCommit && chunk.includes('COMMIT'));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url.port = String((server.address() as AddressInfo).port);

  return {
    url: url.href,
    /** Nothing passes and nothing is refused, as with a pulled cable. What was sent arrives after `mend`. */
    cut() {
      isCut = true;
      for (const socket of sockets) socket.pause();
    },
    mend() {
      isCut = false;
      for (const socket of sockets) socket.resume();
    },
    /** Postgres commits the next transaction that has this text, and its client never hears of that. */
    loseCommitOf: (sql: string) => void (doomed = sql),
    isArmed: () => doomed !== undefined,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
