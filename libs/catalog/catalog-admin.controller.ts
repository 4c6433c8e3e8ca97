import { Body, Controller, Delete, Get, Post, Put, Query } from '@nestjs/common';
import { OperatorClients } from '#app-connections';
import {
  AllowList,
  CatalogAdmin,
  DirectoryQuery,
  EntryQuery,
  Listing,
  NewClient,
  NewEntry,
  SkippedServers,
} from '#contracts/catalog';
import { listOf, pageOf } from '#contracts/common';
import type { Page } from '#db';
import { Requires, Returns, ReturnsNothing } from '#http';
import { CatalogAdminService } from './catalog-admin.service.ts';
import { CatalogService } from './catalog.service.ts';
import { Directory } from './directory/directory.ts';
import { OwnEntries } from './own-entries.ts';

const ForOperators = (): MethodDecorator => Requires('admin', { operator: true });

@Controller('api/admin/catalog')
export class CatalogAdminController {
  constructor(
    private readonly admin: CatalogAdminService,
    private readonly catalog: CatalogService,
    private readonly own: OwnEntries,
    private readonly clients: OperatorClients,
    private readonly directory: Directory,
  ) {}

  @Get()
  @ForOperators()
  @Returns(CatalogAdmin)
  overview(): Promise<CatalogAdmin> {
    return this.admin.overview();
  }

  @Put('allow-list')
  @ForOperators()
  @ReturnsNothing()
  allow(@Body({ schema: AllowList }) { entryIds }: AllowList): Promise<void> {
    return this.admin.setAllowList(entryIds);
  }

  @Put('client')
  @ForOperators()
  @ReturnsNothing()
  saveClient(@Body({ schema: NewClient }) client: NewClient): Promise<void> {
    return this.admin.saveClient(client);
  }

  @Delete('client')
  @ForOperators()
  @ReturnsNothing()
  removeClient(@Query({ schema: EntryQuery }) { id }: EntryQuery): Promise<void> {
    return this.clients.remove(id);
  }

  @Post('entry')
  @ForOperators()
  @Returns(Listing, 201)
  async addEntry(@Body({ schema: NewEntry }) { manifest }: NewEntry): Promise<Listing> {
    return this.catalog.listing(await this.own.saveForOperator(manifest));
  }

  @Delete('entry')
  @ForOperators()
  @ReturnsNothing()
  removeEntry(@Query({ schema: EntryQuery }) { id }: EntryQuery): Promise<void> {
    return this.own.removeForOperator(id);
  }

  @Get('directory')
  @ForOperators()
  @Returns(pageOf(Listing))
  search(@Query({ schema: DirectoryQuery }) query: DirectoryQuery): Promise<Page<Listing>> {
    return this.catalog.searchAmong(null, query);
  }

  @Post('directory/sync')
  @ForOperators()
  @ReturnsNothing()
  sync(): Promise<void> {
    return this.directory.syncNow();
  }

  @Get('directory/skipped')
  @ForOperators()
  @Returns(listOf(SkippedServers))
  async skipped(): Promise<{ items: SkippedServers[] }> {
    return { items: await this.directory.skipped() };
  }
}
