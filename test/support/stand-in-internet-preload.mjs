// Loaded into the API and the workers in place of DNS and the dialler, so that nothing can leave this machine.
import dns from 'node:dns/promises';
import { syncBuiltinESMExports } from 'node:module';
import net from 'node:net';

// It only has to look public. It is never dialled.
const STAND_IN = '11.0.0.1';

dns.lookup = async (host) => {
  console.log(`looked up ${host}`);
  return [{ address: STAND_IN, family: 4 }];
};

const { connect } = net;
net.connect = (options, ...rest) => {
  const isElsewhere = options?.host && !['127.0.0.1', 'localhost'].includes(options.host);
  const standIn = { host: '127.0.0.1', port: Number(process.env.STAND_IN_INTERNET_PORT) };
  return connect(isElsewhere ? { ...options, ...standIn } : options, ...rest);
};
syncBuiltinESMExports();
