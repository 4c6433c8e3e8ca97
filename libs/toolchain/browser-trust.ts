import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import type { Progress } from './component.ts';
import { ensureCondaComponent } from './conda.ts';
import { packagePath } from './paths.ts';

/** What a sandbox needs to start a Chromium that trusts the operator's authorities. */
export interface TrustingChromium {
  /** To start in place of Chromium. */
  program: string;
  mounts: { source: string; target: string }[];
  files: Record<string, string>;
}

const GIVEN = '/etc/roost-browser';
const PROGRAM = '/opt/roost-browser/chromium';
const SYSTEM_CERTUTIL = '/usr/bin/certutil';
/** Recent versions record trust in a form that the machine's own NSS, which Chromium uses, may be too old to read. */
const NSS = ['nss=3.100'];

/** The prefix that has NSS's `certutil`, unless the machine has its own. */
export async function ensureCertutil(progress: Progress): Promise<string | undefined> {
  if (existsSync(SYSTEM_CERTUTIL)) return undefined;
  return ensureCondaComponent(
    { name: 'nss', title: "the browser's certificate tool", recipe: NSS },
    progress,
  );
}

/** Undefined if the operator has added no authority. */
export async function trustingChromium(
  chromium: string,
  caFile: string | undefined,
  progress: Progress,
): Promise<TrustingChromium | undefined> {
  if (!caFile) return undefined;
  const bare = (pem: string): string => pem.replace(/\s/g, '');
  // The file is often a whole system bundle, and each authority that is added delays the browser's start.
  const known = new Set(rootCertificates.map(bare));
  const given = (await readFile(caFile, 'utf8')).match(
    /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g,
  );
  const authorities = (given ?? []).filter((pem) => !known.has(bare(pem)));
  if (authorities.length === 0) return undefined;
  const prefix = await ensureCertutil(progress);
  return {
    program: PROGRAM,
    mounts: [
      { source: packagePath('libs/toolchain/trusting-chromium.sh'), target: PROGRAM },
      ...(prefix ? [{ source: prefix, target: prefix }] : []),
    ],
    files: {
      [`${GIVEN}/chromium`]: chromium,
      [`${GIVEN}/certutil`]: prefix ? join(prefix, 'bin/certutil') : SYSTEM_CERTUTIL,
      [`${GIVEN}/authorities.pem`]: `${authorities.join('\n')}\n`,
    },
  };
}
