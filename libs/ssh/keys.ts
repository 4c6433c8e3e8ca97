import { createPublicKey, hash } from 'node:crypto';
import ssh2, { type ParsedKey, type PublicKeyAuthContext } from 'ssh2';
import { invalid } from '#errors';

const MAKE_ONE = 'Make one with `ssh-keygen -t ed25519`, and give the content of its .pub file.';
const MIN_RSA_BITS = 2048;

export interface PublicKey {
  publicKey: string;
  /** As `ssh-keygen -l` prints it. */
  fingerprint: string;
}

export function fingerprintOf(blob: Buffer): string {
  return `SHA256:${hash('sha256', blob, 'base64').replace(/=+$/, '')}`;
}

export function publicHalf(key: ParsedKey): PublicKey {
  const blob = key.getPublicSSH();
  return { publicKey: `${key.type} ${blob.toString('base64')}`, fingerprint: fingerprintOf(blob) };
}

export function readPublicKey(pasted: string): PublicKey & { comment: string } {
  const text = pasted.trim();
  if (/PRIVATE KEY|^PuTTY-User-Key-File/.test(text))
    throw invalid(
      'private_key',
      'That is a private key. It was not stored.',
      'Keep it to yourself, and give the .pub file.',
    );
  if ((text.match(/(?:^|\s)AAAA[BCEG]/g)?.length ?? 0) > 1)
    throw invalid('several_keys', 'That is more than one key.', 'Add them one at a time.');
  if (text.startsWith('sk-'))
    throw invalid('unsupported_key', 'Keys on a security token are not supported.', MAKE_ONE);
  const key = ssh2.utils.parseKey(text);
  if (key instanceof Error || !key)
    throw invalid('invalid_key', 'That is not an SSH public key on one line.', MAKE_ONE);
  const bits =
    key.type === 'ssh-rsa'
      ? createPublicKey(key.getPublicPEM()).asymmetricKeyDetails?.modulusLength
      : undefined;
  if (key.type === 'ssh-dss' || (bits && bits < MIN_RSA_BITS))
    throw invalid('weak_key', `DSA keys, and RSA keys under ${MIN_RSA_BITS} bits, are too weak.`, MAKE_ONE);
  return {
    ...publicHalf(key),
    comment: key.comment
      .replace(/\p{Cc}/gu, '')
      .trim()
      .slice(0, 100),
  };
}

export function isSignedBy(publicKey: string, { blob, signature, hashAlgo }: PublicKeyAuthContext): boolean {
  const key = ssh2.utils.parseKey(publicKey);
  if (key instanceof Error || !blob || !signature) return false;
  // Without a named hash, an RSA signature is SHA-1.
  if (key.type === 'ssh-rsa' && !hashAlgo) return false;
  // The library returns an Error, which is truthy, for a malformed signature.
  return (key.verify(blob, signature, hashAlgo) as unknown) === true;
}

export function newHostKey(): string {
  const { private: key } = ssh2.utils.generateKeyPairSync('ed25519');
  // The library drops a leading zero byte, and cannot read about one in 256 of its own keys.
  return ssh2.utils.parseKey(key) instanceof Error ? newHostKey() : key;
}
