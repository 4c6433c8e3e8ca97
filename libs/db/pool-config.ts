import type pg from 'pg';
import { SecretBox, type Settings } from '#platform';

/**
 * A process that froze mid-transaction keeps its locks, and whoever waits for them fills its own pool. So they must be
 * free well within a lease. The second limit ends the frozen process's other transactions, which would get them next.
 */
function freezeLimits({ leaseSeconds }: Settings): string[] {
  const seconds = Math.max(3, Math.round(leaseSeconds / 3));
  return [`idle_in_transaction_session_timeout=${seconds}s`, `lock_timeout=${seconds * 2}s`];
}

export function poolConfig(settings: Settings, max: number, sessionSettings: string[] = []): pg.PoolConfig {
  // Prisma's adapter assumes UTC.
  const options = ['timezone=UTC', 'jit=off', ...freezeLimits(settings), ...sessionSettings];
  return {
    connectionString: settings.databaseUrl,
    application_name: new SecretBox(settings).processName,
    max,
    idleTimeoutMillis: 300_000,
    options: options.map((option) => `-c ${option}`).join(' '),
  };
}
