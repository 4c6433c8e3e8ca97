import type { CallToolResult } from '@modelcontextprotocol/client';
import { dataOf } from '#api-client';
import type { Grant } from '#contracts/connections';
import { forbidden } from '#errors';
import { inWorkspace, type Session } from '../../../session.ts';
import { noSuchServer } from '../target.ts';
import type { Terminal } from '../terminal.ts';
import { HostedConnection } from './hosted-connection.ts';

const GRANTS = '/api/workspaces/{workspaceId}/bots/{botId}/connections';

export interface HostedOptions {
  trust?: boolean;
  forward?: string[];
  workingFolder?: boolean;
}

/** A hosted bot's connections, by the names that it knows them under. */
export class HostedBot {
  constructor(
    readonly session: Session,
    readonly id: string,
    readonly terminal: Terminal,
    readonly options: HostedOptions,
  ) {}

  async grants(): Promise<Grant[]> {
    return (
      await dataOf(this.session.api.GET(GRANTS, { params: inWorkspace(this.session, { botId: this.id }) }))
    ).items;
  }

  async findGrant(name: string): Promise<Grant | undefined> {
    return (await this.grants()).find((grant) => grant.name === name);
  }

  async own(name: string): Promise<HostedConnection> {
    const grant = await this.findGrant(name);
    if (!grant) throw noSuchServer(name);
    if (!grant.mine)
      throw forbidden('owner_only', `${name} belongs to ${grant.ownerName}.`, 'Ask its owner.');
    return new HostedConnection(this.session, grant.connectionId);
  }

  async grant(connectionId: string, enabled = true): Promise<void> {
    const params = inWorkspace(this.session, { botId: this.id, connectionId });
    await this.session.api.PUT(`${GRANTS}/{connectionId}`, {
      params,
      body: { enabled, workingFolder: this.options.workingFolder },
    });
  }

  /** A connection that another bot uses, or that is a colleague's, is only taken from this bot. */
  async remove(name: string): Promise<void> {
    const grant = await this.findGrant(name);
    if (!grant) throw noSuchServer(name);
    if (!(await this.removeIfUnshared(grant))) await this.revoke(grant);
  }

  async revoke({ id: grantId }: Grant): Promise<void> {
    await this.session.api.DELETE('/api/workspaces/{workspaceId}/grants/{grantId}', {
      params: inWorkspace(this.session, { grantId }),
    });
  }

  async removeIfUnshared({ mine, connectionId }: Grant): Promise<boolean> {
    const connection = new HostedConnection(this.session, connectionId);
    if (!mine || (await connection.show()).botIds.some((botId) => botId !== this.id)) return false;
    await connection.remove();
    return true;
  }

  async call(name: string, tool: string, input: Record<string, unknown>): Promise<CallToolResult> {
    const params = inWorkspace(this.session, { botId: this.id, connectionId: (await this.own(name)).id });
    return (await dataOf(
      this.session.api.POST(`${GRANTS}/{connectionId}/call`, { params, body: { tool, input } }),
    )) as CallToolResult;
  }

  /** Resolves once the caller's own connections have been tested. */
  async reload(): Promise<Grant[]> {
    await this.session.api.POST(`${GRANTS}/reload`, {
      params: inWorkspace(this.session, { botId: this.id }),
    });
    const own = (await this.grants()).filter(({ mine }) => mine);
    await Promise.all(
      own.map(({ connectionId }) => new HostedConnection(this.session, connectionId).tested()),
    );
    return this.grants();
  }
}
