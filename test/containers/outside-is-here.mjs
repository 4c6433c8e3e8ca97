// Preloaded into `roost up`, so that the name by which containers reach the tests' servers works on the host too.
import dns from 'node:dns';
import { syncBuiltinESMExports } from 'node:module';

for (const api of [dns, dns.promises]) {
  const { lookup } = api;
  api.lookup = (host, ...rest) => lookup(host === 'outside' ? '127.0.0.1' : host, ...rest);
}
syncBuiltinESMExports();
