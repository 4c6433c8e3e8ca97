import { execFile, spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { vi } from 'vitest';
import { freePort } from '#local-services';
import { createTestCa } from '#test/certificates';
import { ensureKubernetes } from './programs.ts';

/** A real kube-apiserver and etcd on loopback. With no node and no controller, it checks objects and runs none. */
export async function startKubernetes() {
  const prefix = await ensureKubernetes();
  const folder = await mkdtemp(join(tmpdir(), 'roost-kubernetes-'));
  const [client, peer, port] = [await freePort(), await freePort(), await freePort()];
  const authority = await createTestCa();
  const token = randomUUID();
  const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority': 'ca' };
  const files = {
    ...(await authority.issue()),
    ca: authority.cert,
    signer: generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
      type: 'pkcs1',
      format: 'pem',
    }),
    tokens: `${token},operator,1,system:masters`,
    config: JSON.stringify({
      clusters: [{ name: 'test', cluster }],
      users: [{ name: 'operator', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'operator' } }],
      'current-context': 'test',
    }),
  };
  for (const [name, content] of Object.entries(files)) await writeFile(join(folder, name), content);

  const options = { cwd: folder, env: { HOME: folder, KUBECONFIG: join(folder, 'config') } };
  const start = (program: string, flags: Record<string, string | number>) => {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    const stdio = process.env.SHOW_LOG ? 'inherit' : 'ignore';
    const child = spawn(join(prefix, 'bin', program), args, { ...options, stdio });
    return { child, exited: once(child, 'exit') };
  };
  const servers = [
    start('etcd', {
      'listen-client-urls': `http://127.0.0.1:${client}`,
      'advertise-client-urls': `http://127.0.0.1:${client}`,
      'listen-peer-urls': `http://127.0.0.1:${peer}`,
      'unsafe-no-fsync': 'true',
    }),
    start('kube-apiserver', {
      'etcd-servers': `http://127.0.0.1:${client}`,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      'secure-port': port,
      'tls-cert-file': 'cert',
      'tls-private-key-file': 'key',
      'token-auth-file': 'tokens',
      'service-account-issuer': cluster.server,
      'service-account-key-file': 'signer',
      'service-account-signing-key-file': 'signer',
      'service-cluster-ip-range': '192.0.2.0/24',
    }),
  ];
  const command =
    (program: string) =>
    (...args: string[]) =>
      promisify(execFile)(join(prefix, 'bin', program), args, options);
  const kubectl = command('kubectl');
  return {
    folder,
    kubectl,
    helm: command('helm'),
    ready: () => vi.waitFor(() => kubectl('get', '--raw=/readyz'), { timeout: 300_000, interval: 2000 }),
    close: async () => {
      for (const { child } of servers) child.kill('SIGKILL');
      await Promise.all(servers.map(({ exited }) => exited));
      await rm(folder, { recursive: true });
    },
  };
}
