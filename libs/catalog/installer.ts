import { Injectable } from '@nestjs/common';
import { freeName, type ServiceSettings } from '#app-connections';
import { serviceApp } from '#apps';
import { ConnectionNetwork, ConnectionService, GrantService } from '#connections';
import type { Installation } from '#contracts/catalog';
import type { Connection } from '#contracts/connections';
import { conflict } from '#errors';
import type { Member } from '#http';
import { CatalogService } from './catalog.service.ts';
import { draftOf } from './drafts.ts';
import { digestOf } from './entry.ts';

/** Leaves room for a number. */
const LONGEST_NAME = 36;

@Injectable()
export class Installer {
  constructor(
    private readonly catalog: CatalogService,
    private readonly connections: ConnectionService,
    private readonly grants: GrantService,
    private readonly network: ConnectionNetwork,
  ) {}

  async install(member: Member, request: Installation): Promise<Connection> {
    const entry = await this.catalog.find(member.workspaceId, request.entryId);
    const { title, needs } = await this.catalog.listing(entry);
    if (request.digest && request.digest !== digestOf(entry))
      throw conflict(
        'entry_changed',
        `The entry for ${title} has changed since you read it.`,
        'Open it again, and check where it leads.',
      );
    if (needs === 'operator-setup')
      throw conflict(
        'operator_setup_needed',
        `${title} needs an OAuth client, and this installation has none for it.`,
        'Ask the operator to add one under Admin, Apps.',
      );

    const { definition } = entry;
    const name = request.name ?? (await this.nameFor(member, title));
    const draft = await draftOf(name, definition, {
      ...request,
      useKey: request.useKey ?? (needs === 'key' && definition.needs !== 'key'),
    });
    if (draft.kind === 'service') await this.checkAddress(member, draft.kindSettings as ServiceSettings);
    const { trusted, botIds = [] } = request;
    const connection = await this.connections.create(member, {
      ...draft,
      catalogEntry: entry.id,
      trusted,
      botIds,
    });
    if (definition.variables.some(({ role }) => role === 'working-folder')) {
      for (const botId of botIds)
        await this.grants.grant(member.workspaceId, botId, connection.id, { workingFolder: true });
    }
    return connection;
  }

  private async nameFor(member: Member, title: string): Promise<string> {
    const short = title
      .replace(/\p{Cc}/gu, ' ')
      .slice(0, LONGEST_NAME)
      .toWellFormed()
      .trim();
    const base = /[A-Za-z0-9]/.test(short) ? short : 'App';
    return freeName(base, ' ', await this.connections.names(member));
  }

  private async checkAddress({ workspaceId }: Member, settings: ServiceSettings): Promise<void> {
    serviceApp(
      { ...settings, credential: () => Promise.resolve({}) },
      await this.network.guardFor(workspaceId),
    );
  }
}
