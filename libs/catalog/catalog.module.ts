import { Module } from '@nestjs/common';
import { AppConnectionsModule } from '#app-connections';
import { BotsModule } from '#bots';
import { ConnectionsModule } from '#connections';
import { AllowListChanges, AllowListCheck } from './allow-list.ts';
import { CatalogAdminController } from './catalog-admin.controller.ts';
import { CatalogAdminService } from './catalog-admin.service.ts';
import { CatalogController, PublicCatalogController } from './catalog.controller.ts';
import { CatalogService } from './catalog.service.ts';
import { Directory } from './directory/directory.ts';
import { Mirror, MirrorJobHandler, MirrorSweep } from './directory/mirror.ts';
import { Registry } from './directory/registry.ts';
import { Installer } from './installer.ts';
import { OwnEntries } from './own-entries.ts';

@Module({
  imports: [AppConnectionsModule, BotsModule, ConnectionsModule],
  controllers: [CatalogAdminController, CatalogController, PublicCatalogController],
  providers: [
    AllowListChanges,
    AllowListCheck,
    CatalogAdminService,
    CatalogService,
    Directory,
    Installer,
    OwnEntries,
    Registry,
  ],
})
export class CatalogApiModule {}

@Module({ providers: [AllowListCheck, Mirror, MirrorJobHandler, MirrorSweep, Registry] })
export class CatalogWorkerModule {}
