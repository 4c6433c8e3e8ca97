// Loaded into Roost's processes, as a resolver and a dialler: names under example.com look public, and no socket
// can leave loopback, whatever the code under test does.
import dns from 'node:dns/promises';
import { syncBuiltinESMExports } from 'node:module';
import { Socket } from 'node:net';

Object.assign(dns, {
  async lookup(host: string) {
    if (host.endsWith('.example.com')) return [{ address: '93.184.215.14', family: 4 }];
    throw Object.assign(new Error(`${host} has no address`), { code: 'ENOTFOUND' });
  },
});
syncBuiltinESMExports();

const connect = Reflect.get(Socket.prototype, 'connect');
Socket.prototype.connect = function (this: Socket, ...args: any[]) {
  const [first, second] = args.flat();
  const host = typeof first === 'object' ? first.host : typeof second === 'string' ? second : undefined;
  if (host && !['127.0.0.1', 'localhost'].includes(host))
    return this.destroy(new Error('Only the proxy leads out.'));
  return Reflect.apply(connect, this, args);
};
