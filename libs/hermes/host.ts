import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { RoostError, unavailable } from '#errors';
import {
  checkSandboxSupport,
  ConfinedFolder,
  createSocketFolder,
  giveToSandboxUser,
  type Sandbox,
  type SandboxOptions,
  seccompFilter,
  spawnSandboxed,
} from '#sandbox';
import { packagePath } from '#toolchain';
import { HermesAgent } from './agent.ts';
import { type HermesLog, type HermesProcess, keepTail } from './hermes-process.ts';
import { BotHome, homePath } from './home.ts';
import { Launcher } from './launcher.ts';
import { HELPER_PORT, SANDBOX_GLUE_DIR, SANDBOX_WORK_DIR } from './layout.ts';
import type { HermesPeer } from './peer.ts';
import { type AgentSettings, generatedFiles, hermesEnvironment, MIN_CONTEXT_LENGTH } from './settings.ts';
import { HermesTools, withToolsOutsideTurns } from './tools.ts';

export interface HostOptions {
  agentPrefix: string;
  /** Homes are kept in its `homes` folder. */
  dataDir: string;
  /** `fork`, the default, falls back to `cold` where nested namespaces are forbidden. */
  mode?: 'fork' | 'cold';
  /** Another Hermes's ACP command. It starts cold, and without Roost's glue. */
  command?: string[];
  /** Host folders that `command` needs, which it sees read-only at the same paths. */
  commandPaths?: string[];
  log: HermesLog;
  wakeTimeoutMs?: number;
}

export interface SandboxRequest {
  botId: string;
  /** Must listen on this path, and is to stop once the sandbox has exited or failed to start. */
  serve: (socketPath: string) => Promise<void>;
  settings: AgentSettings;
}

export interface WakeRequest extends SandboxRequest {
  /** To resume. If Hermes no longer has it, the agent gets a new session and `resumed` is false. */
  sessionId?: string;
}

interface PreparedSandbox {
  options: SandboxOptions;
  socketFolder: string;
  cleanUp: () => Promise<void>;
}

const LAUNCHER_RETRY_MS = 10 * 60_000;

/** What the launcher has in view while it imports Hermes. It belongs to no bot. */
const TEMPLATE_SETTINGS: AgentSettings = {
  persona: '',
  timeZone: 'UTC',
  model: { name: 'template', contextLength: MIN_CONTEXT_LENGTH },
  toolsets: [],
  mcpServers: [],
};

/** Keeps this machine's homes, and wakes Hermes on them. */
export class HermesHost {
  readonly #options: HostOptions;
  readonly #homesDir: string;
  readonly #glue: Record<string, string | Buffer>;
  readonly #agents = new Map<HermesPeer, string>();
  #launcher: Promise<Launcher | undefined> | undefined;
  #nextLauncherAt = 0;
  #closed = false;

  private constructor(options: HostOptions, glue: Record<string, string | Buffer>) {
    this.#options = options;
    this.#homesDir = resolve(options.dataDir, 'homes');
    this.#glue = glue;
  }

  /** Returns while the launcher is still importing Hermes; the first wake waits for that. */
  static async start(options: HostOptions): Promise<HermesHost> {
    await checkSandboxSupport(options.agentPrefix);
    const host = new HermesHost(options, await readGlue());
    await mkdir(host.#homesDir, { recursive: true, mode: 0o700 });
    await giveToSandboxUser(host.#homesDir);
    if (options.mode !== 'cold' && !options.command) host.#launcher = host.#startLauncher();
    return host;
  }

  /** Created on first use. */
  home(botId: string): BotHome {
    return new BotHome(homePath(this.#homesDir, botId));
  }

  hasHome(botId: string): boolean {
    return existsSync(homePath(this.#homesDir, botId));
  }

  get agentPrefix(): string {
    return this.#options.agentPrefix;
  }

  /** Ends the bot's agents and deletes its files. */
  async removeHome(botId: string): Promise<void> {
    homePath(this.#homesDir, botId);
    await Promise.all([...this.#agents].filter(([, id]) => id === botId).map(([agent]) => agent.close()));
    await new ConfinedFolder(this.#homesDir).remove(botId);
  }

  wake({ sessionId, ...request }: WakeRequest): Promise<HermesAgent> {
    return this.#start(request, HermesAgent, (agent) => agent.open(sessionId));
  }

  /** Hermes's own tools, outside any turn, in a sandbox that lasts until it is closed. */
  async openTools(request: SandboxRequest): Promise<HermesTools> {
    if (this.#options.command) {
      const message =
        'Tools cannot be called outside a conversation with the Hermes that the operator supplied.';
      throw unavailable('tools_unavailable', message, 'Send the bot a message instead.');
    }
    const settings = withToolsOutsideTurns(request.settings);
    return this.#start({ ...request, settings }, HermesTools, (tools) => tools.open());
  }

  /** Any command, where the bot's own would run: on its home, with its variables and a helper socket. */
  async spawn(request: SandboxRequest, command: string, args: string[]): Promise<Sandbox> {
    const { options, cleanUp } = await this.#prepare(request);
    try {
      const sandbox = await spawnSandboxed({ ...options, command, args });
      return { ...sandbox, exited: sandbox.exited.finally(cleanUp) };
    } catch (error) {
      await cleanUp();
      throw error;
    }
  }

  /** The launcher's host pid, once it is ready. Undefined while there is none. */
  async launcherPid(): Promise<number | undefined> {
    const launcher = await this.#launcher;
    return launcher?.alive ? launcher.pid : undefined;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#agents.keys()].map((agent) => agent.close()));
    await (await this.#launcher)?.close();
  }

  async #prepare({ botId, serve, settings }: SandboxRequest): Promise<PreparedSandbox> {
    const { command, commandPaths = [], log } = this.#options;
    const extra = [
      ...(settings.mounts ?? []),
      ...commandPaths.map((path) => ({ source: path, target: path })),
    ];
    const base = this.#sandboxOptions(settings, 'start.py', { glued: !command });
    const mounts = [
      ...(await this.home(botId).mounts()),
      ...extra.map(({ source, target }) => ({ source, target })),
    ];
    const socketFolder = await createSocketFolder();
    const cleanUp = (): Promise<void> =>
      rm(socketFolder, { recursive: true, force: true }).catch((error: unknown) =>
        log.warn({ err: error }, 'A sandbox left files behind'),
      );
    const socketPath = join(socketFolder, 'helper.sock');
    try {
      await serve(socketPath);
      await giveToSandboxUser(socketPath);
    } catch (error) {
      await cleanUp();
      throw error;
    }
    const options = {
      ...base,
      ...(command?.[0] ? { command: command[0], args: command.slice(1) } : {}),
      mounts,
      bridges: [{ port: HELPER_PORT, socketPath }],
      cwd: SANDBOX_WORK_DIR,
    };
    return { options, socketFolder, cleanUp };
  }

  async #start<Peer extends HermesPeer>(
    request: SandboxRequest,
    Kind: new (process: HermesProcess, log: HermesLog, cleanUp: () => Promise<void>) => Peer,
    open: (peer: Peer) => Promise<void>,
  ): Promise<Peer> {
    const { log, wakeTimeoutMs = 120_000 } = this.#options;
    let abandon: (() => Promise<void>) | undefined;
    let timer: NodeJS.Timeout | undefined;
    try {
      const { options, socketFolder, cleanUp } = await this.#prepare(request);
      abandon = cleanUp;
      const process = await this.#startProcess(socketFolder, options);
      const peer = new Kind(process, log, cleanUp);
      abandon = () => peer.close();
      this.#agents.set(peer, request.botId);
      void peer.exited.then(() => this.#agents.delete(peer));
      if (this.#closed) throw new Error('The worker is shutting down.');
      timer = setTimeout(() => process.sandbox.kill(), wakeTimeoutMs);
      await open(peer);
      return peer;
    } catch (error) {
      await abandon?.();
      if (error instanceof RoostError && error.code !== 'agent_died') throw error;
      const fix = 'Try again. If it fails again, ask the operator to run `roost doctor`.';
      throw unavailable('agent_start_failed', 'The bot could not be woken.', fix, error);
    } finally {
      clearTimeout(timer);
    }
  }

  async #startProcess(socketFolder: string, options: SandboxOptions): Promise<HermesProcess> {
    try {
      const launcher = await this.#liveLauncher();
      if (launcher) return await launcher.fork(options, socketFolder);
    } catch (error) {
      this.#options.log.warn({ err: error }, 'Forking failed, so this bot starts cold');
    }
    const sandbox = await spawnSandboxed(options);
    const { stdin, stdout, stderr } = sandbox;
    return { startedBy: 'cold', sandbox, stdin, stdout, lastWords: keepTail(stderr) };
  }

  async #liveLauncher(): Promise<Launcher | undefined> {
    const current = this.#launcher;
    const launcher = await current;
    if (launcher?.alive || !current) return launcher;
    // Of several wakes that find it dead, only the first replaces it.
    const due = this.#launcher === current && !this.#closed && Date.now() >= this.#nextLauncherAt;
    if (due) this.#launcher = this.#startLauncher();
    return this.#launcher;
  }

  async #startLauncher(): Promise<Launcher | undefined> {
    try {
      return await Launcher.start(this.#sandboxOptions(TEMPLATE_SETTINGS, 'launcher.py', { glued: true }));
    } catch (error) {
      this.#options.log.warn({ err: error }, 'The launcher cannot run here, so bots start cold');
      this.#nextLauncherAt = Date.now() + LAUNCHER_RETRY_MS;
      return undefined;
    }
  }

  #sandboxOptions(settings: AgentSettings, script: string, { glued }: { glued: boolean }): SandboxOptions {
    const { agentPrefix } = this.#options;
    return {
      agentPrefix,
      command: `${agentPrefix}/bin/python`,
      // Without -E and -s, a bot's variables and its own packages would load into a cold Hermes only.
      args: ['-E', '-s', `${SANDBOX_GLUE_DIR}/${script}`],
      env: hermesEnvironment(settings, agentPrefix),
      files: { ...this.#glue, ...settings.files, ...generatedFiles(settings, { glued }) },
    };
  }
}

async function readGlue(): Promise<Record<string, string | Buffer>> {
  const folder = packagePath('libs/hermes/glue');
  const files: Record<string, string | Buffer> = { [`${SANDBOX_GLUE_DIR}/seccomp.bpf`]: seccompFilter() };
  for (const name of await readdir(folder)) {
    if (name.endsWith('.py')) files[`${SANDBOX_GLUE_DIR}/${name}`] = await readFile(join(folder, name));
  }
  return files;
}
