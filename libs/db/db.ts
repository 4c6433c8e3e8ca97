import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { PrismaPg } from '@prisma/adapter-pg';
import { z } from 'zod';
import { Log, Settings } from '#platform';
import { type Prisma, PrismaClient } from './generated/client.ts';
import { poolConfig } from './pool-config.ts';
import { statementName } from './statement-names.ts';

export type Tx = Prisma.TransactionClient;

const Pool = z.object({ ROOST_DATABASE_POOL: z.coerce.number().int().min(2).default(10) });
const TRANSACTION_LIMITS = { maxWait: 30_000, timeout: 60_000 };

@Injectable()
export class Database implements OnApplicationShutdown {
  readonly prisma: PrismaClient;

  constructor(settings: Settings, log: Log) {
    const adapter = new PrismaPg(poolConfig(settings, settings.read(Pool).ROOST_DATABASE_POOL), {
      onPoolError: (error) => log.warn('a database connection was lost', { error }),
      statementNameGenerator: ({ sql }) => statementName(sql),
    });
    this.prisma = new PrismaClient({
      adapter,
      transactionOptions: TRANSACTION_LIMITS,
      errorFormat: 'minimal',
    });
  }

  /** The setting lasts for the transaction alone, so pooled connections forget it. */
  transaction<T>(setting: string, value: string, work: (tx: Tx) => Promise<T>): Promise<T> {
    return this.prisma.$transaction(async (tx) => {
      await tx.$executeRaw`SELECT set_config(${setting}, ${value}, true)`;
      return work(tx);
    });
  }

  onApplicationShutdown(): Promise<void> {
    return this.prisma.$disconnect();
  }
}

/** Transactions that see one workspace. Keep network calls, and other transactions, outside them. */
@Injectable()
export class TenantDb {
  constructor(private readonly database: Database) {}

  run<T>(workspaceId: string, work: (tx: Tx) => Promise<T>): Promise<T> {
    return this.database.transaction('app.workspace_id', workspaceId, work);
  }
}

/** For what belongs to no single workspace. */
@Injectable()
export class SystemDb {
  constructor(private readonly database: Database) {}

  /** The installation's own tables, such as users and workers. Tenant tables look empty from here. */
  get installation(): Tx {
    return this.database.prisma;
  }

  /** A transaction that sees every workspace, for a named background actor. Find work here; do it in `TenantDb`. */
  across<T>(actor: string, work: (tx: Tx) => Promise<T>): Promise<T> {
    return this.database.transaction('app.system_actor', actor, work);
  }
}
