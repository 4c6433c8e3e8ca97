import { join } from 'node:path';
import { DIE_WITH_PARENT, freePort, type Service, startServer } from './child.ts';

/** Nothing is saved: Postgres is the truth, and sweeps refill the queues. */
export async function startValkey(options: {
  prefix: string;
  password: string;
  port?: number;
}): Promise<Service & { url: string }> {
  const port = options.port ?? (await freePort());
  const configuration = [
    'bind 127.0.0.1',
    `port ${port}`,
    `requirepass ${options.password}`,
    'save ""',
    'maxmemory-policy noeviction',
    // Its own timer is all that it does when idle. A delayed job may start a quarter of a second late.
    'hz 4',
  ];
  // On standard input, where other users cannot read the password.
  const service = await startServer(
    'Valkey',
    [...DIE_WITH_PARENT, join(options.prefix, 'bin/valkey-server'), '-'],
    {
      ready: /Ready to accept connections/,
      input: configuration.join('\n'),
    },
  );
  return { ...service, url: `redis://:${options.password}@127.0.0.1:${port}` };
}
