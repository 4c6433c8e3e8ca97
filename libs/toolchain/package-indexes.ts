import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import { promisify } from 'node:util';

/** Without any user or password, so that they can be shown to a sandbox. Undefined leaves the tool its default. */
export interface PackageIndexes {
  npm: URL | undefined;
  python: URL | undefined;
}

const run = promisify(execFile);

/** The indexes that the operator's own npm and pip use. Asking them takes a second, so keep the answer. */
export async function readPackageIndexes(agentPrefix: string, env = process.env): Promise<PackageIndexes> {
  const ask = (program: string, ...args: string[]): Promise<string | undefined> =>
    run(program, args, { cwd: homedir(), env: { ...env, PATH: `${env.PATH}:${agentPrefix}/bin` } }).then(
      ({ stdout }) => stdout,
      () => undefined,
    );
  const [npm, python] = await Promise.all([
    env.NPM_CONFIG_REGISTRY || env.npm_config_registry || ask('npm', 'config', 'get', 'registry'),
    env.UV_DEFAULT_INDEX ||
      env.PIP_INDEX_URL ||
      ask('python3', '-m', 'pip', 'config', 'get', 'global.index-url'),
  ]);
  return { npm: withoutCredentials(npm), python: withoutCredentials(python) };
}

function withoutCredentials(address = ''): URL | undefined {
  const url = URL.parse(address.trim());
  return url ? Object.assign(url, { username: '', password: '' }) : undefined;
}
