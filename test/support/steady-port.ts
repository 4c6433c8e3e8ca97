import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

const given = new Set<number>();

/** For a server that restarts. It is below the range that the kernel hands out, so nothing takes it meanwhile. */
export async function steadyPort(): Promise<number> {
  const port = randomInt(20_000, 32_000);
  const server = createServer().listen(port, '127.0.0.1');
  const isFree = await once(server, 'listening').then(
    () => !given.has(port),
    () => false,
  );
  await new Promise((resolve) => server.close(resolve));
  given.add(port);
  return isFree ? port : steadyPort();
}
