import { isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect, type DetailedPeerCertificate } from 'node:tls';
import type { Network } from '../ports.ts';
import type { TlsSettings } from '../server-entry.ts';
import { settleWithin } from '../timing.ts';

const LONGEST_CHAIN = 10;

/** One line for each certificate that the server shows, its own first. Empty if they cannot be read in time. */
export async function readChain(
  network: Network,
  url: URL,
  tls: TlsSettings,
  timeoutMs: number,
): Promise<string[]> {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const connecting = network.connect(host, Number(url.port || 443));
  let lines: string[] = [];
  const read = (socket: Duplex): Promise<unknown> =>
    new Promise((resolve) => {
      // An untrusted chain is the one worth showing. Nothing is sent here, not even the client certificate.
      const secure = connect({
        socket,
        servername: isIP(host) ? undefined : host,
        ca: tls.ca,
        rejectUnauthorized: false,
      });
      secure.on('error', resolve).on('close', resolve);
      secure.on('secureConnect', () => {
        lines = describeChain(secure.getPeerCertificate(true));
        secure.destroy();
      });
    });
  await settleWithin(timeoutMs, connecting.then(read));
  connecting.then((socket) => socket.destroy()).catch(() => {});
  return lines;
}

function describeChain(leaf: DetailedPeerCertificate): string[] {
  const chain = new Set<DetailedPeerCertificate>();
  for (
    let link = leaf;
    link?.raw && !chain.has(link) && chain.size < LONGEST_CHAIN;
    link = link.issuerCertificate
  ) {
    chain.add(link);
  }
  const nameOf = (party: DetailedPeerCertificate['subject'] | undefined): string =>
    String(party?.CN ?? party?.O ?? 'unnamed');
  return [...chain].map(({ subject, issuer, subjectaltname, valid_to }) => {
    const end = new Date(valid_to);
    const expiry = `${end.getTime() < Date.now() ? 'expired' : 'expires'} ${end.toJSON()?.slice(0, 10) ?? valid_to}`;
    return `${nameOf(subject)}, issued by ${nameOf(issuer)}, ${expiry}${subjectaltname ? `, for ${subjectaltname}` : ''}`;
  });
}
