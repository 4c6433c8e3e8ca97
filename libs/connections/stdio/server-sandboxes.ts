import { isIP } from 'node:net';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { unavailable } from '#errors';
import { HermesHost, SANDBOX_WORK_DIR } from '#hermes';
import type { HeldBot } from '#leases';
import type { Spawn } from '#mcp-client';
import { describeNetworkError, type Guard, parseAuthority, type Tunnel } from '#net';
import { Extensions, Log, Settings } from '#platform';
import { type Mount, type Sandbox, spawnSandboxed } from '#sandbox';
import {
  BrowserSettings,
  chosenChromium,
  ensureAgentPrograms,
  folderToMount,
  packageSources,
  type TrustingChromium,
  trustingChromium,
} from '#toolchain';
import type { ConnectionInfo } from '../connection-info.ts';
import { ConnectionNetwork } from '../connection-network.ts';
import { serverNetworkGates } from '../hooks.ts';
import { PROXY_PORT } from './commands.ts';
import { ServerFolders } from './server-folders.ts';
import { openServerSockets } from './server-sockets.ts';

const StdioSettings = BrowserSettings.extend({
  ROOST_MAX_STDIO_SERVERS: z.coerce.number().int().min(0).default(100),
  ROOST_CA_FILE: z.string().optional(),
});

/** Apart from the bot's folder, so that nothing which the bot writes is on a path that the server loads code from. */
const SERVER_HOME = '/home/server';
const PROXY = `http://127.0.0.1:${PROXY_PORT}`;

interface Browser {
  env: Record<string, string>;
  mounts: Mount[];
  files: Record<string, string> | undefined;
}

/** Runs customers' stdio servers, each in a sandbox that no bot can see into. */
@Injectable()
export class ServerSandboxes {
  private readonly limits: z.infer<typeof StdioSettings>;
  private readonly running = new Map<Sandbox, string>();
  private starting = 0;
  private trusting: Promise<TrustingChromium | undefined> | undefined;

  constructor(
    private readonly folders: ServerFolders,
    private readonly network: ConnectionNetwork,
    private readonly host: HermesHost,
    private readonly extensions: Extensions,
    private readonly log: Log,
    settings: Settings,
  ) {
    this.limits = settings.read(StdioSettings);
  }

  /** `workBot` is the bot whose working folder the server gets. */
  spawnFor(connection: ConnectionInfo, workBot: HeldBot | undefined): Spawn {
    return async (command, args, env) => {
      const most = this.limits.ROOST_MAX_STDIO_SERVERS;
      if (this.running.size + this.starting >= most) {
        throw unavailable(
          'too_many_servers',
          `This worker runs at most ${most} stdio servers at once.`,
          'Try again later, or ask the operator.',
        );
      }
      this.starting++;
      return this.start(connection, workBot, { command, args: [...args], env }).finally(
        () => this.starting--,
      );
    };
  }

  async erase(connectionId: string): Promise<void> {
    const sandboxes = [...this.running].filter(([, id]) => id === connectionId).map(([sandbox]) => sandbox);
    for (const sandbox of sandboxes) sandbox.kill();
    await Promise.all(sandboxes.map(({ exited }) => exited));
    await this.folders.remove(connectionId);
  }

  private async start(
    connection: ConnectionInfo,
    workBot: HeldBot | undefined,
    program: { command: string; args: string[]; env: Record<string, string> },
  ): Promise<Sandbox> {
    const agentPrefix = await ensureAgentPrograms((line) => this.log.info(line));
    const sources = await packageSources(this.limits.ROOST_CA_FILE);
    const guard = await this.network.guardFor(connection.workspaceId, sources.hosts);
    const names = connection.forwards
      .map((forward) => parseAuthority(forward).host)
      .filter((host) => !isIP(host));
    for (const forward of connection.forwards) await requireReachable(guard, forward);
    const browser = await this.browser();
    const sockets = await openServerSockets(
      { guard, authorize: (host, _, tunnel) => this.authorize(workBot, host, tunnel) },
      connection.forwards,
    );
    try {
      const sandbox = await spawnSandboxed({
        ...program,
        agentPrefix,
        env: { ...baseline(names), ...browser?.env, ...sources.env, ...program.env },
        cwd: SERVER_HOME,
        mounts: [
          { source: await this.folders.ensure(connection.id), target: SERVER_HOME, writable: true },
          ...(await this.workingFolder(workBot?.botId, sockets.emptyFolder)),
          ...(browser?.mounts ?? []),
        ],
        bridges: sockets.bridges,
        files: {
          ...sources.files,
          ...browser?.files,
          // A forward keeps its host name, so that the server's settings and the database's certificate still fit.
          '/etc/hosts': `127.0.0.1 localhost sandbox ${names.join(' ')}\n`,
        },
      });
      this.running.set(sandbox, connection.id);
      this.log.background(
        "closing a server's sockets",
        sandbox.exited.then(() => this.running.delete(sandbox)).then(() => sockets.close()),
      );
      return sandbox;
    } catch (error) {
      await sockets.close();
      throw error;
    }
  }

  /** The machine's Chromium, if it has one, for Playwright's server. */
  private async browser(): Promise<Browser | undefined> {
    const chromium = chosenChromium(this.limits.ROOST_CHROMIUM);
    if (!chromium) return undefined;
    const trusting = await (this.trusting ??= trustingChromium(chromium, this.limits.ROOST_CA_FILE, (line) =>
      this.log.info(line),
    ).catch((error: unknown): undefined => {
      this.log.warn("servers' browsers do not trust ROOST_CA_FILE until this worker restarts", { error });
    }));
    const folder = folderToMount(chromium);
    return {
      env: forPlaywright(trusting?.program ?? chromium),
      mounts: [...(folder ? [{ source: folder, target: folder }] : []), ...(trusting?.mounts ?? [])],
      files: trusting?.files,
    };
  }

  private async authorize(workBot: HeldBot | undefined, host: string, tunnel: Tunnel): Promise<void> {
    if (!workBot) return;
    for (const gate of this.extensions.of(serverNetworkGates)) await gate.checkServer(workBot, host, tunnel);
  }

  /** Without a grant it is empty and read-only: a server that expects the folder starts, and a write fails rather than vanishes. */
  private async workingFolder(botId: string | undefined, emptyFolder: string): Promise<Mount[]> {
    if (!botId) return [{ source: emptyFolder, target: SANDBOX_WORK_DIR }];
    return (await this.host.home(botId).mounts()).filter(({ target }) => target === SANDBOX_WORK_DIR);
  }
}

/** Later, a refused forward can only hang up on the server, which tells its owner nothing. */
async function requireReachable(guard: Guard, forward: string): Promise<void> {
  const { host, port } = parseAuthority(forward);
  const socket = await guard.connect(host, port).catch((error: unknown) => {
    throw describeNetworkError(error, `https://${forward}`);
  });
  socket.destroy();
}

/** Playwright's server would look for Chrome, and for a sandbox of Chrome's own, which cannot start inside ours. */
function forPlaywright(chromium: string): Record<string, string> {
  return {
    PLAYWRIGHT_MCP_EXECUTABLE_PATH: chromium,
    PLAYWRIGHT_MCP_SANDBOX: 'false',
    PLAYWRIGHT_MCP_PROXY_SERVER: PROXY,
  };
}

function baseline(forwardedNames: string[]): Record<string, string> {
  const direct = ['localhost', ...forwardedNames].join(',');
  return {
    HOME: SERVER_HOME,
    HTTP_PROXY: PROXY,
    HTTPS_PROXY: PROXY,
    NO_PROXY: direct,
    http_proxy: PROXY,
    https_proxy: PROXY,
    no_proxy: direct,
    NODE_USE_ENV_PROXY: '1',
    // npx would ask before installing, on the stream that carries the protocol.
    npm_config_yes: 'true',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
  };
}
