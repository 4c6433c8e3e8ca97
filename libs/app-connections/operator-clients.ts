import { Injectable } from '@nestjs/common';
import { type ConnectionInfo, type SignInClientSource, signInClientSources } from '#connections';
import { SystemDb } from '#db';
import { Extends, SecretBox, type SecretContext } from '#platform';

/** One client serves Gmail, Calendar and Drive. Any other vendor is named by its catalog entry. */
export const GOOGLE = 'google';

export interface OperatorClient {
  clientId: string;
  clientSecret?: string;
}

const contextOf = (vendor: string): SecretContext => ({ workspaceId: null, record: `client:${vendor}` });

/** The OAuth clients that the operator has registered with vendors. */
@Injectable()
export class OperatorClients {
  constructor(
    private readonly db: SystemDb,
    private readonly box: SecretBox,
  ) {}

  /** Client ids by vendor. */
  async ids(): Promise<Map<string, string>> {
    const rows = await this.db.installation.operatorClient.findMany();
    return new Map(rows.map(({ vendor, clientId }) => [vendor, clientId]));
  }

  async read(vendor: string): Promise<OperatorClient | undefined> {
    const row = await this.db.installation.operatorClient.findUnique({ where: { vendor } });
    if (!row) return undefined;
    const { clientId, sealedSecret } = row;
    return sealedSecret
      ? { clientId, clientSecret: this.box.open(sealedSecret, contextOf(vendor)) }
      : { clientId };
  }

  async save(vendor: string, { clientId, clientSecret }: OperatorClient): Promise<void> {
    const update = {
      clientId,
      sealedSecret: clientSecret ? this.box.seal(clientSecret, contextOf(vendor)) : null,
    };
    await this.db.installation.operatorClient.upsert({
      where: { vendor },
      create: { vendor, ...update },
      update,
    });
  }

  async remove(vendor: string): Promise<void> {
    await this.db.installation.operatorClient.deleteMany({ where: { vendor } });
  }
}

/** A connection loses its `catalogEntry` when its address changes, so the secret goes to that entry's server alone. */
@Extends(signInClientSources)
export class EntryClientSource implements SignInClientSource {
  constructor(private readonly clients: OperatorClients) {}

  async clientFor({ catalogEntry }: ConnectionInfo): Promise<OperatorClient | undefined> {
    return catalogEntry && catalogEntry !== GOOGLE ? this.clients.read(catalogEntry) : undefined;
  }
}
