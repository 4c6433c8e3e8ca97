import { TOOL_FACTS, type ToolFacts } from '#apps';
import type { ConnectionInfo, ConnectionRef } from '#connections';
import { TenantDb } from '#db';
import { Extends } from '#platform';
import { type ToolFactSource, toolFactSources } from '#policies';
import { ConnectedApps, MAIL_KINDS } from './connected-apps.ts';

/** Each costs a search of the mailbox. */
const MAX_RECIPIENTS_CHECKED = 25;

function factsOf({ kind }: ConnectionInfo, tool: string): ToolFacts | undefined {
  return (TOOL_FACTS as Record<string, Record<string, ToolFacts> | undefined>)[kind]?.[tool];
}

@Extends(toolFactSources)
export class AppToolFacts implements ToolFactSource {
  isReversible(connection: ConnectionInfo, tool: string): boolean {
    return factsOf(connection, tool)?.effect === 'reversible';
  }

  namesRecipients(connection: ConnectionInfo, tool: string): boolean {
    return factsOf(connection, tool)?.recipients !== undefined;
  }
}

@Extends(toolFactSources)
export class KnownRecipients extends AppToolFacts {
  constructor(
    private readonly apps: ConnectedApps,
    private readonly db: TenantDb,
  ) {
    super();
  }

  async strangersIn(connection: ConnectionInfo, tool: string, input: unknown): Promise<string[] | undefined> {
    const recipients = await this.apps.recipientsOf(connection, tool, input);
    // Such as an event without guests.
    if (recipients?.length === 0) return [];
    const mailbox = await this.mailboxOf(connection);
    if (!mailbox || !recipients || recipients.length > MAX_RECIPIENTS_CHECKED) return undefined;
    const strangers: string[] = [];
    for (const address of new Set(recipients)) {
      if (!(await this.apps.hasWrittenTo(mailbox, address))) strangers.push(address);
    }
    return strangers;
  }

  /** A calendar has no sent mail of its own: its owner's mail connection to the same account tells. */
  private async mailboxOf(connection: ConnectionInfo): Promise<ConnectionRef | null> {
    const { workspaceId, ownerId, kind, account } = connection;
    if (MAIL_KINDS.includes(kind)) return connection;
    if (!account) return null;
    const where = { ownerId, account, enabled: true, kind: { in: MAIL_KINDS } };
    return this.db.run(workspaceId, (tx) => tx.connection.findFirst({ where }));
  }
}
