import { KeyObject, randomBytes } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 86_400_000;

export interface KeyPair {
  cert: string;
  key: string;
}

export interface IssueOptions {
  name?: string;
  /** Default: localhost and 127.0.0.1. */
  hosts?: string[];
  expired?: boolean;
  /** Encrypts the key. */
  passphrase?: string;
}

export interface TestCa {
  /** PEM. */
  cert: string;
  /** A certificate that serves for a server or a client. */
  issue(options?: IssueOptions): Promise<KeyPair>;
}

const newKeys = () => crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);

function terms(expired = false) {
  return {
    serialNumber: `01${randomBytes(8).toString('hex')}`,
    notBefore: new Date(Date.now() - 2 * DAY_MS),
    notAfter: new Date(Date.now() + (expired ? -1 : 30) * DAY_MS),
    signingAlgorithm: ALGORITHM,
  };
}

/** An authority made at run time, so that no private key is ever committed. Python's strict checks accept it too. */
export async function createTestCa(name = 'Roost Test CA'): Promise<TestCa> {
  const keys = await newKeys();
  const authority = await x509.X509CertificateGenerator.createSelfSigned({
    ...terms(),
    name: `CN=${name}`,
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });

  async function issue({
    hosts = ['localhost', '127.0.0.1'],
    name = hosts[0],
    expired,
    passphrase,
  }: IssueOptions = {}) {
    const own = await newKeys();
    const certificate = await x509.X509CertificateGenerator.create({
      ...terms(expired),
      subject: `CN=${name}`,
      issuer: authority.subject,
      publicKey: own.publicKey,
      signingKey: keys.privateKey,
      extensions: [
        new x509.SubjectAlternativeNameExtension(
          hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value })),
        ),
        new x509.ExtendedKeyUsageExtension([
          x509.ExtendedKeyUsage.serverAuth,
          x509.ExtendedKeyUsage.clientAuth,
        ]),
        await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey),
      ],
    });
    const encryption = passphrase ? { cipher: 'aes-256-cbc', passphrase } : {};
    const key = KeyObject.from(own.privateKey).export({ type: 'pkcs8', format: 'pem', ...encryption });
    return { cert: `${certificate.toString('pem')}\n`, key: key.toString() };
  }

  return { cert: `${authority.toString('pem')}\n`, issue };
}
