import { join } from 'node:path';
import { freePort } from '#local-services';
import { cacheDir, ensureComponent, runInstaller } from '#toolchain';
import { type Child, startListener } from '../child.ts';
import { AGENT_PREFIX } from './hermes.ts';

const PYTHON_PACKAGES = ['fastmcp==4.2.12', 'uvloop', 'httptools'];
const SUPERGATEWAY = 'supergateway@4.0.0';

export function ensureGateways(): Promise<string> {
  const install = async (folder: string): Promise<void> => {
    const uv = join(AGENT_PREFIX, 'bin/uv');
    const env = { UV_CACHE_DIR: join(cacheDir(), 'downloads', 'uv') };
    await runInstaller(uv, ['venv', '--python', join(AGENT_PREFIX, 'bin/python'), folder], env);
    await runInstaller(uv, ['pip', 'install', '--python', folder, ...PYTHON_PACKAGES], env);
    await runInstaller('npm', ['install', '--prefix', folder, '--ignore-scripts', SUPERGATEWAY]);
  };
  const recipe = [AGENT_PREFIX, SUPERGATEWAY, ...PYTHON_PACKAGES];
  return ensureComponent(
    { name: 'bench-peers', title: 'FastMCP and supergateway', recipe, install },
    console.error,
  );
}

/** One lasting upstream session, JSON replies and uvloop: by default it opens a session for each call. */
const FASTMCP_PROXY = `
import sys, uvloop
from fastmcp import Client
from fastmcp.server import create_proxy
from fastmcp.server.auth import StaticTokenVerifier
async def serve(upstream, port, token):
    async with Client(upstream) as client:
        proxy = create_proxy(client, auth=StaticTokenVerifier({token: {"client_id": "load"}}))
        await proxy.run_http_async(
            host="127.0.0.1", port=int(port), json_response=True, show_banner=False, log_level="error")
uvloop.run(serve(*sys.argv[1:]))
`;

export async function startFastMcp(upstream: string, token: string): Promise<Child & { url: string }> {
  const port = await freePort();
  const python = join(await ensureGateways(), 'bin/python');
  return startListener([python, '-c', FASTMCP_PROXY, upstream, String(port), token], port);
}

/** It listens on every interface, and the benchmark's network has only loopback. */
export async function startSupergateway(command: string): Promise<Child & { url: string }> {
  const port = await freePort();
  const program = join(await ensureGateways(), 'node_modules/.bin/supergateway');
  const flags = [
    '--outputTransport',
    'streamableHttp',
    '--stateful',
    '--logLevel',
    'none',
    '--port',
    String(port),
  ];
  return startListener([process.execPath, program, '--stdio', command, ...flags], port);
}
