import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { packagePath } from '#toolchain';
import { startKubernetes } from './kubernetes.ts';

const { folder, helm, kubectl, ready, close } = await startKubernetes();
beforeAll(() => ready());
afterAll(close);

const CHART = packagePath('deploy/helm/roost');
const NEEDED = ['image=roost:test', 'publicUrl=https://roost.example.com', 'settings.ROOST_S3_BUCKET=roost'];
const set = (values: string[]) => values.map((value) => `--set=${value}`);
const get = async (what: string) => JSON.parse((await kubectl('get', what, '--output=json')).stdout);

async function install(...values: string[]) {
  const args = [CHART, ...set([...NEEDED, ...values])];
  await writeFile(join(folder, 'all.yaml'), (await helm('template', 'trial', ...args)).stdout);
  // Helm alone would let a misspelt field pass.
  await kubectl('create', '--dry-run=server', '--validate=strict', '--filename=all.yaml');
  expect((await helm('upgrade', '--install', 'roost', ...args)).stderr).not.toMatch(
    /unknown field|deprecated/,
  );
}

test('the chart installs with only the values that have no default', async () => {
  await install();
  const { spec } = (await get('deployment/roost-worker')).spec.template;
  expect(spec).toMatchObject({ hostUsers: false, terminationGracePeriodSeconds: 360 });
  expect(spec.containers[0].securityContext).toMatchObject({
    procMount: 'Unmasked',
    capabilities: { drop: ['ALL'] },
    seccompProfile: { type: 'Localhost' },
  });
  expect((await get('networkpolicies')).items).toHaveLength(2);
});

test('it upgrades to autoscaling, an ingress and another seccomp profile', async () => {
  await install(
    'autoscaling.enabled=true',
    'ingress.enabled=true,ingress.className=public,ingress.tlsSecretName=roost-tls',
    'ssh.serviceType=LoadBalancer',
    'worker.runtimeClassName=gvisor,worker.seccompProfile.type=Unconfined',
    'settings.ROOST_HOME_FILES=1000000',
  );
  expect((await get('hpa/roost-worker')).spec.metrics[0].external.metric.name).toBe('roost_runs_waiting');
  expect((await get('ingress/roost-api')).spec.rules[0].host).toBe('roost.example.com');
  expect((await get('configmap/roost')).data.ROOST_HOME_FILES).toBe('1000000');
});

test.each(NEEDED)('without %s, it says what to set', async (missing) => {
  const rest = NEEDED.filter((value) => value !== missing);
  await expect(helm('template', CHART, ...set(rest))).rejects.toThrow(`Set ${missing.split('=')[0]}`);
});
