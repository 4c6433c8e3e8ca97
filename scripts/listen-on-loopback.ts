// Preloaded into the conformance suite, whose servers would otherwise listen on every interface.
import dns, { type LookupAddress } from 'node:dns';
import { Server } from 'node:net';

const LOOPBACK = { address: '127.0.0.1', family: 4 };
const listen = Reflect.get(Server.prototype, 'listen') as (...args: unknown[]) => Server;
const { lookup } = dns;

Server.prototype.listen = function (this: Server, ...args: unknown[]): Server {
  if (typeof args[0] !== 'number' || typeof args[1] === 'string') return listen.apply(this, args);
  // The suite reads the port straight after this call, so the host's look-up must not be deferred.
  const atOnce = (
    _host: string,
    _options: unknown,
    done: (error: null, found: LookupAddress[]) => void,
  ): void => done(null, [LOOPBACK]);
  Object.assign(dns, { lookup: atOnce });
  try {
    return listen.apply(this, args.toSpliced(1, 0, LOOPBACK.address));
  } finally {
    Object.assign(dns, { lookup });
  }
};
