export { BACKUP_LOCK, requireNoBackup } from './backup-lock.ts';
export { DbModule } from './db.module.ts';
export { SystemDb, TenantDb, type Tx } from './db.ts';
export type * from './generated/client.ts';
export { Prisma } from './generated/client.ts';
export { applyMigration, connect, findPending, migrate, MIGRATION_LOCK } from './migrate.ts';
export { isDatabaseAway } from './outage.ts';
export { isUniqueViolation, newestFirst, type Page, type PageRequest, toPage } from './queries.ts';
export { storableJson, storableText } from './storable.ts';
