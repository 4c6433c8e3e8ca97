import { Injectable } from '@nestjs/common';
import { Scope } from '#contracts/scopes';
import { type Credential, SystemDb, type Tx } from '#db';
import type { Actor } from '#http';
import { Clock, Log } from '#platform';
import { hashSecret, newSecret } from './secrets.ts';

type Kind = Actor['credential']['kind'];
type Grant = Pick<Credential, 'userId' | 'name' | 'scopes' | 'onlyWorkspaceId' | 'expiresAt'> & {
  kind: Kind;
};
type Found = Omit<Actor, 'credential' | 'onlyWorkspaceId'> &
  Pick<Credential, 'id' | 'onlyWorkspaceId' | 'lastUsedAt'> & { label: string };

const LAST_USED_PRECISION_MS = 5 * 60_000;

/** Browser sessions and API tokens. Only their hashes are stored. */
@Injectable()
export class CredentialService {
  constructor(
    private readonly db: SystemDb,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async issue(tx: Tx, grant: Grant): Promise<Credential & { secret: string }> {
    // The prefix lets secret scanners, and people, recognise one.
    const secret = `roost_${newSecret()}`;
    await tx.credential.deleteMany({ where: { userId: grant.userId, expiresAt: { lte: this.clock.now() } } });
    return {
      ...(await tx.credential.create({ data: { ...grant, secretHash: hashSecret(secret) } })),
      secret,
    };
  }

  /** On every request's path: one indexed query, and no cache that could outlive a revocation. */
  async actorFor(kind: Kind, secret: string): Promise<Actor | undefined> {
    const now = this.clock.now();
    const [found] = await this.db.installation.$queryRaw<Found[]>`
      SELECT c.id, c.name AS label, c.scopes, c.only_workspace_id AS "onlyWorkspaceId",
        c.last_used_at AS "lastUsedAt", u.id AS "userId", u.name, u.is_operator AS "isOperator"
      FROM credentials c JOIN users u ON u.id = c.user_id
      WHERE c.secret_hash = ${hashSecret(secret)} AND c.kind = ${kind}
        AND (c.expires_at IS NULL OR c.expires_at > ${now}) AND u.deactivated_at IS NULL`;
    if (!found) return undefined;

    const { id, label, lastUsedAt, onlyWorkspaceId } = found;
    if (now.getTime() - (lastUsedAt?.getTime() ?? 0) > LAST_USED_PRECISION_MS) {
      const noting = this.db.installation.credential.updateMany({
        where: { id, lastUsedAt },
        data: { lastUsedAt: now },
      });
      this.log.background("noting a credential's use", noting);
    }
    return {
      userId: found.userId,
      name: found.name,
      // Operators' routes reach every workspace.
      isOperator: found.isOperator && !onlyWorkspaceId,
      credential: { kind, id, label },
      scopes: kind === 'session' ? Scope.options : found.scopes,
      onlyWorkspaceId: onlyWorkspaceId ?? undefined,
    };
  }

  async revoke(secret: string): Promise<void> {
    await this.db.installation.credential.deleteMany({ where: { secretHash: hashSecret(secret) } });
  }
}
