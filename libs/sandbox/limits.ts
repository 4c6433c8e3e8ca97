import { z } from 'zod';
import { type RoostError, tooLarge } from '#errors';

const amount = z.coerce.number().positive();

export const LimitSettings = z
  .object({
    ROOST_SANDBOX_MEMORY_MEGABYTES: amount.int().default(2048),
    ROOST_SANDBOX_PROCESSES: amount.int().default(1024),
    ROOST_SANDBOX_CPUS: amount.min(0.01).default(1),
    ROOST_SANDBOX_CPU_BURST_SECONDS: amount.default(900),
    ROOST_SANDBOX_DISK_MEGABYTES: amount.default(10_240),
    ROOST_SANDBOX_CGROUP: z.string().optional(),
  })
  .transform((env) => ({
    memoryMegabytes: env.ROOST_SANDBOX_MEMORY_MEGABYTES,
    /** Threads count too, as they do for the kernel. */
    processes: env.ROOST_SANDBOX_PROCESSES,
    cpus: env.ROOST_SANDBOX_CPUS,
    /** CPU time that a sandbox may take beyond its rate. */
    cpuBurstSeconds: env.ROOST_SANDBOX_CPU_BURST_SECONDS,
    diskMegabytes: env.ROOST_SANDBOX_DISK_MEGABYTES,
    /** A delegated, empty cgroup (version 2), below which each sandbox gets its own. */
    cgroup: env.ROOST_SANDBOX_CGROUP,
  }));

export type SandboxLimits = z.output<typeof LimitSettings>;
export type Limit = 'memory' | 'processes' | 'cpu' | 'disk';

/** Where the kernel refuses a fork. It is above the limit, so that a sandbox that gets there is seen to have passed it. */
export function forkCeiling({ processes }: SandboxLimits): number {
  return processes + 32;
}

export function breachOf(limit: Limit, limits: SandboxLimits): RoostError {
  const [excess, remedy] = {
    memory: [
      `used more than ${limits.memoryMegabytes} MB of memory, counting files in /tmp`,
      'Work on smaller pieces',
    ],
    processes: [`had more than ${limits.processes} processes and threads`, 'Run fewer things at once'],
    cpu: [`took more than its share of the processor, ${limits.cpus} CPU, for too long`, 'Split the work up'],
    disk: [`kept more than ${limits.diskMegabytes} MB on disk`, 'Delete some of its files'],
  }[limit];
  return tooLarge(
    `${limit}_limit`,
    `The sandbox was ended, because it ${excess}.`,
    `${remedy}, or ask the operator for a higher limit.`,
  );
}
