import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';

/** Gives every IP address of a name. */
export type Resolve = (host: string) => Promise<string[]>;
/** Opens a TCP connection to an IP address. The signal concerns the attempt only. */
export type Dial = (address: string, port: number, signal: AbortSignal) => Promise<Socket>;

const ATTEMPT_MS = 4000;

export const systemResolve: Resolve = async (host) =>
  (await lookup(host, { all: true })).map(({ address }) => address);

export const systemDial: Dial = (host, port, signal) =>
  whenReady(
    connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 }),
    'connect',
    signal,
  );

export async function whenReady<S extends Socket>(socket: S, event: string, signal: AbortSignal): Promise<S> {
  // An error that arrives before the next owner listens must not end the process.
  socket.on('error', () => {});
  try {
    await once(socket, event, { signal });
    return socket;
  } catch (error) {
    socket.destroy();
    throw signal.aborted ? signal.reason : error;
  }
}

/** Tries IPv4 first, because a broken IPv6 route is common and fails slowly. */
export async function dialFirst(
  addresses: string[],
  signal: AbortSignal,
  attempt: (address: string, signal: AbortSignal) => Promise<Socket>,
): Promise<Socket> {
  const failures: unknown[] = [];
  for (const address of addresses.toSorted((a, b) => isIP(a) - isIP(b))) {
    signal.throwIfAborted();
    const last = failures.length === addresses.length - 1;
    try {
      return await attempt(
        address,
        last ? signal : AbortSignal.any([signal, AbortSignal.timeout(ATTEMPT_MS)]),
      );
    } catch (error) {
      failures.push(error);
    }
  }
  throw failures[0];
}

/** For work that cannot be cancelled, such as a DNS look-up. */
export async function orAbort<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  const { promise, reject } = Promise.withResolvers<never>();
  const abort = (): void => reject(signal.reason);
  signal.addEventListener('abort', abort);
  if (signal.aborted) abort();
  try {
    return await Promise.race([work, promise]);
  } finally {
    signal.removeEventListener('abort', abort);
  }
}
