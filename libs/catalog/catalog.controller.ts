import { Body, Controller, Delete, Get, Post, Query } from '@nestjs/common';
import { Catalog, DirectoryQuery, EntryQuery, Installation, Listing, NewEntry } from '#contracts/catalog';
import { pageOf } from '#contracts/common';
import { Connection } from '#contracts/connections';
import type { Page } from '#db';
import { CurrentMember, type Member, Public, Requires, Returns, ReturnsNothing } from '#http';
import { CatalogService } from './catalog.service.ts';
import { Installer } from './installer.ts';
import { OwnEntries } from './own-entries.ts';

@Controller('api/catalog')
export class PublicCatalogController {
  constructor(private readonly catalog: CatalogService) {}

  @Get()
  @Public()
  @Returns(Catalog)
  list(): Promise<Catalog> {
    return this.catalog.list();
  }

  @Get('directory')
  @Public()
  @Returns(pageOf(Listing))
  search(@Query({ schema: DirectoryQuery }) query: DirectoryQuery): Promise<Page<Listing>> {
    return this.catalog.search(query);
  }
}

@Controller('api/workspaces/:workspaceId/catalog')
export class CatalogController {
  constructor(
    private readonly catalog: CatalogService,
    private readonly installer: Installer,
    private readonly own: OwnEntries,
  ) {}

  @Get()
  @Requires('connections:read')
  @Returns(Catalog)
  list(@CurrentMember() { workspaceId }: Member): Promise<Catalog> {
    return this.catalog.list(workspaceId);
  }

  @Get('entry')
  @Requires('connections:read')
  @Returns(Listing)
  async show(
    @CurrentMember() { workspaceId }: Member,
    @Query({ schema: EntryQuery }) { id }: EntryQuery,
  ): Promise<Listing> {
    return this.catalog.listing(await this.catalog.find(workspaceId, id));
  }

  @Post('entry')
  @Requires('workspace:write', { admin: true })
  @Returns(Listing, 201)
  async add(
    @CurrentMember() { workspaceId }: Member,
    @Body({ schema: NewEntry }) { manifest }: NewEntry,
  ): Promise<Listing> {
    return this.catalog.listing(await this.own.saveForWorkspace(workspaceId, manifest));
  }

  @Delete('entry')
  @Requires('workspace:write', { admin: true })
  @ReturnsNothing()
  remove(
    @CurrentMember() { workspaceId }: Member,
    @Query({ schema: EntryQuery }) { id }: EntryQuery,
  ): Promise<void> {
    return this.own.removeForWorkspace(workspaceId, id);
  }

  @Post('install')
  @Requires('connections:write')
  @Returns(Connection, 201)
  install(
    @CurrentMember() member: Member,
    @Body({ schema: Installation }) body: Installation,
  ): Promise<Connection> {
    return this.installer.install(member, body);
  }
}
