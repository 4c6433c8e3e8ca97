export {
  canonicalHost,
  isPrivateLiteral,
  isPublicAddress,
  parseAuthority,
  portOf,
  privateAddress,
} from './addresses.ts';
export type { ProxySettings } from './company-proxy.ts';
export { type Dial, type Resolve, systemDial } from './dial.ts';
export {
  createForwardProxy,
  type ForwardProxy,
  type ForwardProxyOptions,
  type Tunnel,
} from './forward-proxy.ts';
export {
  type Allowances,
  Guard,
  type GuardedRequestInit,
  type GuardOptions,
  type TlsSettings,
} from './guard.ts';
export { describeNetworkError, findRoostError } from './network-error.ts';
export { readLimited } from './read-limited.ts';
