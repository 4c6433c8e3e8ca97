export interface Mount {
  /** On the host. No sandbox may be able to replace any part of this path, since it is followed. */
  source: string;
  target: string;
  writable?: boolean;
}

/** Connections to `127.0.0.1:port` in the sandbox arrive at a unix socket, which must already listen. */
export interface Bridge {
  port: number;
  socketPath: string;
}

export interface SandboxOptions {
  /** The toolchain's agent prefix: it has bubblewrap, and is visible inside at the same path. */
  agentPrefix: string;
  command: string;
  args?: string[];
  /** Added to PATH, HOME, the locale and the CA settings. Nothing is inherited from this process. */
  env?: Record<string, string>;
  /** Applied in order. */
  mounts?: Mount[];
  /** Read-only files by their path inside, which exist nowhere on the host. */
  files?: Record<string, string | Buffer>;
  bridges?: Bridge[];
  cwd?: string;
  /** For Roost's own work on a home, which must go on when the home is over its limit. */
  unlimitedDisk?: boolean;
  /** The host pid of a `spawnSupervisor` process that may enter this sandbox. */
  supervisorPid?: number;
}

/** The same in every sandbox. It is an empty scratch folder unless something is mounted there. */
export const SANDBOX_HOME = '/home/bot';

export const systemPath = (agentPrefix: string): string => `${agentPrefix}/bin:/usr/local/bin:/usr/bin:/bin`;
