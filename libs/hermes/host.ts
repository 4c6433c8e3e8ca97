import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { RoostError, unavailable } from '#errors';
import {
  checkSandboxSupport,
  ConfinedFolder,
  createSocketFolder,
  giveToSandboxUser,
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
import { type AgentSettings, generatedFiles, hermesEnvironment, MIN_CONTEXT_LENGTH } from './settings.ts';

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

export interface WakeRequest {
  botId: string;
  /** To resume. If Hermes no longer has it, the agent gets a new session and `resumed` is false. */
  sessionId?: string;
  /** Must listen on this path, and is to stop once the agent has exited or the wake has failed. */
  serve: (socketPath: string) => Promise<void>;
  settings: AgentSettings;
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
  readonly #agents = new Map<HermesAgent, string>();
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

  /** Ends the bot's agents and deletes its files. */
  async removeHome(botId: string): Promise<void> {
    homePath(this.#homesDir, botId);
    await Promise.all([...this.#agents].filter(([, id]) => id === botId).map(([agent]) => agent.close()));
    await new ConfinedFolder(this.#homesDir).remove(botId);
  }

  async wake({ botId, sessionId, serve, settings }: WakeRequest): Promise<HermesAgent> {
    const { log, command, commandPaths = [], wakeTimeoutMs = 120_000 } = this.#options;
    const options = this.#sandboxOptions(settings, 'start.py', { glued: !command });
    const homeMounts = await this.home(botId).mounts();
    const extra = [
      ...(settings.mounts ?? []),
      ...commandPaths.map((path) => ({ source: path, target: path })),
    ];
    const socketFolder = await createSocketFolder();
    const cleanUp = (): Promise<void> => rm(socketFolder, { recursive: true, force: true });
    let agent: HermesAgent | undefined;
    let timer: NodeJS.Timeout | undefined;
    try {
      const socketPath = join(socketFolder, 'helper.sock');
      await serve(socketPath);
      await giveToSandboxUser(socketPath);
      const process = await this.#startProcess(socketFolder, {
        ...options,
        ...(command?.[0] ? { command: command[0], args: command.slice(1) } : {}),
        mounts: [...homeMounts, ...extra.map(({ source, target }) => ({ source, target }))],
        bridges: [{ port: HELPER_PORT, socketPath }],
        cwd: SANDBOX_WORK_DIR,
      });
      const started = new HermesAgent(process, log, cleanUp);
      agent = started;
      this.#agents.set(started, botId);
      void started.exited.then(() => this.#agents.delete(started));
      if (this.#closed) throw new Error('The worker is shutting down.');
      timer = setTimeout(() => process.sandbox.kill(), wakeTimeoutMs);
      await started.open(sessionId);
      return started;
    } catch (error) {
      await (agent?.close() ?? cleanUp());
      if (error instanceof RoostError && error.code !== 'agent_died') throw error;
      const fix = 'Try again. If it fails again, ask the operator to run `roost doctor`.';
      throw unavailable('agent_start_failed', 'The bot could not be woken.', fix, error);
    } finally {
      clearTimeout(timer);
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
      env: hermesEnvironment(settings),
      files: { ...this.#glue, ...generatedFiles(settings, { glued }) },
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
