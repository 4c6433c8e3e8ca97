import { Global, Module } from '@nestjs/common';
import { Database, SystemDb, TenantDb } from './db.ts';

@Global()
@Module({ providers: [Database, TenantDb, SystemDb], exports: [TenantDb, SystemDb] })
export class DbModule {}
