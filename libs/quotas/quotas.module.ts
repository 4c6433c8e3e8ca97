import { Global, Module } from '@nestjs/common';
import { QuotaController } from './quota.controller.ts';
import { Quotas } from './quotas.ts';
import { RunLoad } from './run-load.ts';

@Global()
@Module({ providers: [Quotas, RunLoad], exports: [Quotas, RunLoad] })
export class QuotasModule {}

@Module({ imports: [QuotasModule], controllers: [QuotaController] })
export class QuotasApiModule {}
