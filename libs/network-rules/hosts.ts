import { isIP } from 'node:net';
import { invalid } from '#errors';
import { canonicalHost } from '#net';

const MAX_HOST_LENGTH = 253;

export function isHostName(host: string): boolean {
  return isIP(host) !== 0 || (host.length <= MAX_HOST_LENGTH && /^[\w-]+(\.[\w-]+)*$/.test(host));
}

/** A list entry from what a person typed: a host, `*.` and a domain, or a whole address. */
export function readListEntry(typed: string): string {
  const wildcard = typed.startsWith('*.') ? '*.' : '';
  const rest = typed.slice(wildcard.length);
  const host = isIP(rest) ? rest : URL.parse(rest.includes('://') ? rest : `https://${rest}`)?.hostname;
  const canonical = host && canonicalHost(host);
  if (canonical && isHostName(canonical) && (!wildcard || canonical.includes('.')))
    return wildcard + canonical;
  throw invalid(
    'invalid_host',
    `"${typed.slice(0, 100)}" is not a host.`,
    'Write it like docs.example.com or *.example.com.',
  );
}

export function isListed(entries: readonly string[], host: string): boolean {
  return entries.some((entry) => entry === host || (entry.startsWith('*.') && host.endsWith(entry.slice(1))));
}

/** All of an address that is sent. */
export function withoutFragment(url: URL): string {
  return url.href.split('#')[0] ?? '';
}

/** The addresses in a message, each with and without the punctuation that may end a sentence. */
export function addressesIn(text: string): string[] {
  const words = text.split(/[\s<>"`]+|\]\(/).filter((word) => word.includes('.') && word.length <= 4000);
  return words.flatMap((word) => {
    const start = word.replace(/^[(['*“‘]+/, '');
    return [
      start,
      start.replace(/[.,;:!?'*”’]{1,5}$/, ''),
      start.replace(/[.,;:!?)\]'*”’]{1,5}$/, ''),
    ].flatMap((address) => {
      const url = URL.parse(/^https?:\/\//i.test(address) ? address : `https://${address}`);
      return url && !url.username ? [withoutFragment(url)] : [];
    });
  });
}
