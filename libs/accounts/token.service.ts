import { Injectable } from '@nestjs/common';
import type { ApiToken, IssuedApiToken, NewApiToken } from '#contracts/accounts';
import type { Scope } from '#contracts/scopes';
import { type Credential, type Prisma, SystemDb } from '#db';
import { conflict, forbidden, invalid, notFound, type RoostError } from '#errors';
import type { Actor } from '#http';
import { Clock } from '#platform';
import { CredentialService } from './credential.service.ts';
import { lockUser } from './locks.ts';

const MAX_TOKENS = 200;

@Injectable()
export class TokenService {
  constructor(
    private readonly db: SystemDb,
    private readonly credentials: CredentialService,
    private readonly clock: Clock,
  ) {}

  async list(actor: Actor): Promise<ApiToken[]> {
    const tokens = await this.db.installation.credential.findMany({
      where: tokensOf(actor),
      orderBy: { id: 'desc' },
    });
    return tokens.map(toApiToken);
  }

  create(actor: Actor, wanted: NewApiToken): Promise<IssuedApiToken> {
    const { userId } = actor;
    const scopes = [...new Set(wanted.scopes ?? actor.scopes)];
    const lacking = scopes.find((scope) => !actor.scopes.includes(scope));
    if (lacking) throw tooBroad(`lacks the scope ${lacking}`);
    const workspaceId = wanted.workspaceId ?? actor.onlyWorkspaceId;
    if ((actor.onlyWorkspaceId ?? workspaceId) !== workspaceId)
      throw tooBroad('is confined to another workspace');

    return this.db.across('token creation', async (tx) => {
      await lockUser(tx, userId);
      if (workspaceId && !(await tx.membership.count({ where: { workspaceId, userId } }))) {
        throw notFound('workspace');
      }
      const parent = await tx.credential.findUniqueOrThrow({ where: { id: actor.credential.id } });
      const { secret, ...token } = await this.credentials.issue(tx, {
        kind: 'token',
        userId,
        name: wanted.name,
        scopes,
        onlyWorkspaceId: workspaceId ?? null,
        expiresAt: this.expiry(wanted.expiresAt, parent.kind === 'token' ? parent.expiresAt : null),
      });
      if ((await tx.credential.count({ where: { userId, kind: 'token' } })) > MAX_TOKENS) {
        throw conflict(
          'too_many_tokens',
          `You can have ${MAX_TOKENS} tokens.`,
          'Revoke one that you do not use.',
        );
      }
      return { ...toApiToken(token), token: secret };
    });
  }

  async revoke(actor: Actor, id: string): Promise<void> {
    const { count } = await this.db.installation.credential.deleteMany({ where: { ...tokensOf(actor), id } });
    if (count === 0) throw notFound('token');
  }

  private expiry(wanted: string | undefined, latest: Date | null): Date | null {
    if (!wanted) return latest;
    const expiresAt = new Date(wanted);
    if (expiresAt <= this.clock.now()) {
      throw invalid('invalid_expiry', 'That expiry has passed already.', 'Choose a time in the future.');
    }
    if (latest && expiresAt > latest) throw tooBroad(`expires at ${latest.toISOString()}`);
    return expiresAt;
  }
}

function tokensOf({ userId, onlyWorkspaceId }: Actor): Prisma.CredentialWhereInput {
  return { userId, kind: 'token', ...(onlyWorkspaceId && { onlyWorkspaceId }) };
}

function tooBroad(reason: string): RoostError {
  return forbidden(
    'token_too_broad',
    `A token cannot make a broader one, and this one ${reason}.`,
    'Ask for less, or make the token in the browser.',
  );
}

function toApiToken(token: Credential): ApiToken {
  return {
    id: token.id,
    name: token.name,
    scopes: token.scopes as Scope[],
    workspaceId: token.onlyWorkspaceId,
    expiresAt: token.expiresAt?.toISOString() ?? null,
    lastUsedAt: token.lastUsedAt?.toISOString() ?? null,
    createdAt: token.createdAt.toISOString(),
  };
}
