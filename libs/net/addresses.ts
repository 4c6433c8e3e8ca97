import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { forbidden, invalid, type RoostError } from '#errors';

const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR('2000::/3');
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');
// Azure's platform services answer on this address, although it lies in a public range.
const AZURE_WIRE_SERVER = '168.63.129.16';

/** Whether an IP address belongs to the public internet. Anything unrecognised does not. */
export function isPublicAddress(address: string): boolean {
  if (!isIP(address) || address.includes('%')) return false;
  const parsed = ipaddr.parse(address);
  if (parsed instanceof ipaddr.IPv4) return parsed.range() === 'unicast' && address !== AZURE_WIRE_SERVER;
  // On an IPv6-only network every IPv4 site resolves into this prefix, so the address inside decides.
  if (parsed.match(NAT64)) return isPublicAddress(parsed.toByteArray().slice(12).join('.'));
  return parsed.match(GLOBAL_IPV6) && parsed.range() === 'unicast';
}

/** One spelling per host: lower case, punycode, dotted decimal, no brackets and no final dot. */
export function canonicalHost(host: string): string {
  const bracketed = host.includes(':') && !host.startsWith('[') ? `[${host}]` : host;
  const url = /[\s/\\?#@]|\]./.test(host) ? null : URL.parse(`http://${bracketed}`);
  const name = url?.hostname.replace(/^\[|\]$|\.$/g, '');
  if (name) return name;
  throw invalid('invalid_address', `"${host.slice(0, 100)}" is not a host name.`, 'Check the address.');
}

/** True for a host that is known to be private without asking DNS. Takes a canonical host. */
export function isPrivateLiteral(host: string): boolean {
  return isIP(host) ? !isPublicAddress(host) : /(^|\.)localhost$/.test(host);
}

export function authority(host: string, port: number): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export function parseAuthority(text: string): { host: string; port: number } {
  const [, host, port] = /^(\[.+\]|[^:]+):(\d{1,5})$/.exec(text.trim()) ?? [];
  if (host && isPort(Number(port))) return { host: canonicalHost(host), port: Number(port) };
  throw invalid(
    'invalid_address',
    `"${text.slice(0, 100)}" is not a host and a port.`,
    'Write it as host:port, such as n8n.internal:5678 or [fd00::1]:443.',
  );
}

export function isPort(port: number): boolean {
  return Number.isInteger(port) && port > 0 && port < 65_536;
}

export function portOf(url: Pick<URL, 'port' | 'protocol'>): number {
  return Number(url.port) || (url.protocol === 'https:' ? 443 : 80);
}

export function privateAddress(host: string, port: number): RoostError {
  return forbidden(
    'private_address',
    `${host} is a private or special address, which Roost does not connect to.`,
    `Use a public address, or ask the operator to allow ${authority(host, port)} as a private host.`,
  );
}
