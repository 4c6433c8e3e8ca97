export { canonicalHost, isPrivateLiteral, parseAuthority, portOf, privateAddress } from './addresses.ts';
export { proxyFor, tunnel } from './company-proxy.ts';
export { type Dial, orAbort, systemDial } from './dial.ts';
export { createForwardProxy, type ForwardProxyOptions, type Tunnel } from './forward-proxy.ts';
export { Guard, type GuardOptions } from './guard.ts';
export { describeNetworkError, findRoostError } from './network-error.ts';
export { readLimited } from './read-limited.ts';
