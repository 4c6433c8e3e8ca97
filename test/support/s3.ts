import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { vi } from 'vitest';
import { ensureComponent, installCondaPackages } from '#toolchain';
import { steadyPort } from './steady-port.ts';

const PACKAGES = ['seaweedfs=4'];

/** A real S3 store, SeaweedFS, on loopback. `env` points Roost at its one bucket. */
export async function startS3() {
  const install = (folder: string) => installCondaPackages(folder, PACKAGES, console.error);
  const prefix = await ensureComponent(
    { name: 's3', title: 'SeaweedFS', recipe: PACKAGES, install },
    console.error,
  );
  const folder = await mkdtemp(join(tmpdir(), 'roost-s3-'));
  const credentials = { accessKeyId: 'roost', secretAccessKey: randomBytes(16).toString('hex') };
  const identity = {
    name: 'roost',
    actions: ['Admin'],
    credentials: [{ accessKey: 'roost', secretKey: credentials.secretAccessKey }],
  };
  await writeFile(join(folder, 's3.json'), JSON.stringify({ identities: [identity] }));

  const ports = new Map<string, number>();
  for (const part of ['master', 'volume', 'filer', 's3']) {
    for (const flag of [`${part}.port`, `${part}.port.grpc`]) ports.set(flag, await steadyPort());
  }
  const flags = {
    ...Object.fromEntries(ports),
    ip: '127.0.0.1',
    'ip.bind': '127.0.0.1',
    dir: folder,
    'master.telemetry': false,
    'master.peers': 'none',
    'master.volumeSizeLimitMB': 1024,
    'volume.max': 100,
    'filer.localSocket': join(folder, 'filer.sock'),
    s3: true,
    's3.config': join(folder, 's3.json'),
    's3.localSocket': join(folder, 's3.sock'),
    's3.port.iceberg': 0,
  };
  const args = ['server', ...Object.entries(flags).map(([flag, value]) => `-${flag}=${value}`)];
  const launch = () => {
    const server = spawn(join(prefix, 'bin/weed'), args, {
      cwd: folder,
      env: { HOME: folder },
      stdio: process.env.SHOW_LOG ? 'inherit' : 'ignore',
    });
    const exited = once(server, 'exit');
    return () => {
      server.kill('SIGKILL');
      return exited;
    };
  };
  let kill = launch();
  const close = async () => {
    await kill();
    await rm(folder, { recursive: true, force: true });
  };

  const url = `http://127.0.0.1:${ports.get('s3.port')}`;
  const client = new S3Client({
    endpoint: url,
    region: 'us-east-1',
    forcePathStyle: true,
    credentials,
    maxAttempts: 1,
  });
  const patiently = { timeout: 45_000, interval: 200 };
  try {
    await vi.waitFor(() => client.send(new CreateBucketCommand({ Bucket: 'roost' })), patiently);
    await vi.waitFor(
      () => client.send(new PutObjectCommand({ Bucket: 'roost', Key: 'ready', Body: 'ready' })),
      patiently,
    );
  } catch (error) {
    await close();
    throw error;
  } finally {
    client.destroy();
  }
  const env = {
    ROOST_S3_URL: url,
    ROOST_S3_BUCKET: 'roost',
    ROOST_S3_ACCESS_KEY: 'roost',
    ROOST_S3_SECRET_KEY: credentials.secretAccessKey,
  };
  return {
    env,
    close,
    kill: () => kill(),
    /** After `kill`. It answers a few seconds later. */
    relaunch: () => void (kill = launch()),
  };
}
