import { randomBytes } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import {
  defaultDataDir,
  openInstallation,
  postgresOf,
  requireFreePort,
  requireLinux,
  settingsOf,
  startPostgres,
  startValkey,
  Supervisor,
} from '#local-services';
import { checkSandboxSupport } from '#sandbox';
import { ensureToolchain } from '#toolchain';

interface UpOptions {
  data: string;
  port: string;
}

export function register(program: Command): void {
  program
    .command('up')
    .description('Run Roost on this machine, installing what is missing')
    .option('--data <dir>', 'where everything is stored', defaultDataDir())
    .option('--port <number>', 'where the workspace listens', process.env.ROOST_PORT || '4600')
    .action(up);
}

async function up(options: UpOptions): Promise<void> {
  requireLinux();
  // The service user must be able to read what is installed. Secrets get their own, narrower modes.
  process.umask(0o022);
  const installation = await openInstallation(options.data);
  const { dataDir } = installation;
  await requireFreePort(options.port, process.env.ROOST_HOST || '127.0.0.1');
  const { services: prefix, agent } = await ensureToolchain(console.error);
  await checkSandboxSupport(agent);
  const logFile = join(dataDir, 'roost.log');
  const log = createWriteStream(logFile, { flags: 'a', mode: 0o600 });
  const supervisor = new Supervisor();
  try {
    console.error('Starting Postgres and Valkey...');
    const postgres = await supervisor.watch(
      'Postgres',
      startPostgres({ prefix, ...postgresOf(installation) }),
    );
    const valkey = await supervisor.watch(
      'Valkey',
      startValkey({ prefix, password: randomBytes(24).toString('hex') }),
    );
    const env = {
      ...process.env,
      ROOST_DATABASE_URL: postgres.url,
      ROOST_VALKEY_URL: valkey.url,
      ...settingsOf(installation),
      ROOST_PORT: options.port,
    };
    console.error('Starting the API and a worker...');
    const [api] = await Promise.all([supervisor.keep('api', env, log), supervisor.keep('worker', env, log)]);

    console.error(`Data is in ${dataDir}, and the log is ${logFile}. Press Ctrl-C to stop.`);
    if (api.setupUrl) console.log(`Create the first account with this one-time link: ${api.setupUrl}`);
    console.log(`Roost is ready at ${api.url}`);
    await supervisor.finished;
  } finally {
    await supervisor.stop();
  }
}
