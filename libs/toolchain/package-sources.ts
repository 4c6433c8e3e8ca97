import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { delimiter } from 'node:path';
import { getCACertificates } from 'node:tls';
import { promisify } from 'node:util';
import { unavailable } from '#errors';
import { ensureAgentPrograms } from './programs.ts';

/** What a sandbox needs to install packages as the operator does. */
export interface PackageSources {
  env: Record<string, string>;
  /** By their path in the sandbox. */
  files: Record<string, string>;
  /** As `host:port`: the indexes, and the host from which pip's default index serves its files. */
  hosts: string[];
}

const BUNDLE = '/etc/ssl/roost-bundle.pem';
const BUNDLE_VARIABLES = [
  'SSL_CERT_FILE',
  'GIT_SSL_CAINFO',
  'NODE_EXTRA_CA_CERTS',
  'PIP_CERT',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
];

// pip alone knows all of its configuration files, and its defaults.
const ASK_PIP = `
import json
from pip._internal.commands import create_command
from pip._internal.models.index import PyPI
options, _ = create_command("install").parse_args([])
default = options.index_url == PyPI.simple_url
print(json.dumps([[options.index_url, *options.extra_index_urls], [PyPI.file_storage_domain] if default else []]))`;

let indexes: Promise<Omit<PackageSources, 'files'>> | undefined;

/** Passwords in an index's address are left out, because the bot could read them. */
export async function packageSources(caFile?: string): Promise<PackageSources> {
  const { env, hosts } = await (indexes ??= askInstallers().catch((error: unknown) => {
    indexes = undefined;
    throw unavailable(
      'package_settings_unreadable',
      'The settings of npm or pip on the worker cannot be read.',
      'The operator must correct them: `npm config list` and `pip config list` show the fault.',
      error,
    );
  }));
  if (!caFile && !process.env.NODE_EXTRA_CA_CERTS) return { env, hosts, files: {} };
  const bundle = [...getCACertificates('default'), caFile ? await readFile(caFile, 'utf8') : ''].join('\n');
  const trust = Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, BUNDLE]));
  return { env: { ...env, ...trust }, hosts, files: { [BUNDLE]: bundle } };
}

async function askInstallers(): Promise<Omit<PackageSources, 'files'>> {
  const prefix = await ensureAgentPrograms(() => {});
  const env = {
    PIP_INDEX_URL: process.env.UV_DEFAULT_INDEX,
    ...process.env,
    PATH: `${prefix}/bin${delimiter}${process.env.PATH}`,
  };
  const ask = async (program: string, ...args: string[]): Promise<string> =>
    (await promisify(execFile)(program, args, { env, cwd: '/' })).stdout.trim();
  const [npm, pip] = await Promise.all([
    // `npm config get` refuses to print an address with a password in it.
    ask('npm', 'config', 'list', '--json'),
    ask('python', '-c', ASK_PIP),
  ]);
  const [pipIndexes, fileHosts] = JSON.parse(pip) as [string[], string[]];
  const registries = webAddresses([(JSON.parse(npm) as { registry?: string }).registry ?? '']);
  const [main, ...extra] = webAddresses(pipIndexes);
  return {
    env: {
      ...(registries[0] && { NPM_CONFIG_REGISTRY: registries[0] }),
      ...(main && { PIP_INDEX_URL: main, UV_DEFAULT_INDEX: main }),
      ...(extra.length > 0 && { PIP_EXTRA_INDEX_URL: extra.join(' '), UV_INDEX: extra.join(' ') }),
      NPM_CONFIG_UPDATE_NOTIFIER: 'false',
      PIP_DISABLE_PIP_VERSION_CHECK: '1',
    },
    hosts: [...registries, ...webAddresses(pipIndexes), ...fileHosts.map((host) => `https://${host}`)].map(
      hostAndPort,
    ),
  };
}

function webAddresses(addresses: string[]): string[] {
  return addresses.flatMap((address) => {
    const url = URL.parse(address);
    return url?.protocol.startsWith('http') ? [url.origin + url.pathname] : [];
  });
}

function hostAndPort(address: string): string {
  const { hostname, port, protocol } = new URL(address);
  return `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`;
}
