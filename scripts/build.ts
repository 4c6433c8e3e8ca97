// Builds whatever is out of date. `node scripts/build.ts server cli` builds only the named steps.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, globSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

interface Step {
  name: string;
  inputs: string[];
  outputs: string[];
  commands: string[][];
}

const libs = ['libs/**/*.{ts,json}'];
const steps: Step[] = [
  {
    name: 'database',
    inputs: ['prisma/schema/*.prisma'],
    outputs: ['libs/db/generated'],
    commands: [['prisma', 'generate', '--schema', 'prisma/schema']],
  },
  {
    name: 'server',
    inputs: [...libs, 'apps/{api,worker}/**/*.ts', 'scripts/server.rolldown.config.ts'],
    outputs: ['dist/libs', 'dist/apps', 'dist/server'],
    commands: [
      ['tsc', '-p', 'tsconfig.build.json'],
      ['rolldown', '-c', 'scripts/server.rolldown.config.ts'],
    ],
  },
  {
    name: 'client',
    inputs: ['{apps/api,libs}/**/*.controller.ts', 'libs/{contracts,http}/*.ts', 'apps/api/*.ts'],
    outputs: ['libs/api-client/generated'],
    commands: [
      ['node', 'dist/server/write-openapi.js', 'libs/api-client/generated/openapi.json'],
      [
        'openapi-typescript',
        'libs/api-client/generated/openapi.json',
        '-o',
        'libs/api-client/generated/schema.d.ts',
        '--default-non-nullable=false',
      ],
    ],
  },
  {
    name: 'cli',
    inputs: [...libs, 'apps/cli/**/*.ts'],
    outputs: ['dist/cli'],
    commands: [['rolldown', '-c', 'apps/cli/rolldown.config.ts']],
  },
  {
    name: 'web',
    inputs: ['libs/{api-client,contracts,errors}/*.ts', 'apps/web/**/*.*'],
    outputs: ['dist/web'],
    commands: [['vite', 'build', 'apps/web']],
  },
];

const env = {
  ...process.env,
  PATH: resolve('node_modules/.bin') + delimiter + process.env.PATH,
  // `prisma generate` insists on a schema engine that it never runs, and would download one.
  PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
  CHECKPOINT_DISABLE: '1',
};

function fingerprint(step: Step): string {
  const hash = createHash('sha256');
  const exclude = ['**/*.test.ts', '**/testing/**', 'libs/api-client/generated/**'];
  for (const file of globSync([...step.inputs, 'package-lock.json'], { exclude }).sort()) {
    hash.update(`${file}:${statSync(file).mtimeMs}\n`);
  }
  return hash.digest('hex');
}

function build(step: Step): void {
  const stamp = `dist/.stamps/${step.name}`;
  const current = fingerprint(step);
  const built = [stamp, ...step.outputs].every((path) => existsSync(path));
  if (built && readFileSync(stamp, 'utf8') === current) return;

  console.error(`Building the ${step.name}...`);
  for (const path of [stamp, ...step.outputs]) rmSync(path, { recursive: true, force: true });
  for (const [program = '', ...args] of step.commands) {
    try {
      execFileSync(program, args, { env, encoding: 'utf8', stdio: 'pipe' });
    } catch (error) {
      const { stdout, stderr } = error as { stdout: string; stderr: string };
      console.error(`${stdout}${stderr}\n\`${program}\` failed.`);
      process.exit(1);
    }
  }
  writeFileSync(stamp, current);
}

const chosen = process.argv.slice(2);
mkdirSync('dist/.stamps', { recursive: true });
steps.filter((step) => chosen.length === 0 || chosen.includes(step.name)).forEach(build);
