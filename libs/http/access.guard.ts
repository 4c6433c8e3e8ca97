import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { Id } from '#contracts/common';
import { TenantDb, type Tx } from '#db';
import { forbidden, notFound } from '#errors';
import { extensionPoint, Extensions } from '#platform';
import { AccessChanges } from './access-changes.ts';
import { type Actor, Authenticator, type Member, type RoostRequest } from './actor.ts';
import { ACCESS_RULE, type AccessRule, type Requirement } from './decorators.ts';
import { RequestRate } from './request-rate.ts';

export type Relation = 'owner' | 'viewer';

/** Decides who sees one kind of resource. Every workspace route's `…Id` parameter needs one. */
export interface ResourceAccess {
  /** Such as `botId`. */
  readonly param: string;
  /** Such as `bot`. */
  readonly noun: string;
  relation(tx: Tx, member: Member, id: string): Promise<Relation | undefined>;
}

export const resourceAccess = extensionPoint<ResourceAccess>();

/** The one place where access is checked, so that no handler has to remember to. */
@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    private readonly authenticator: Authenticator,
    private readonly db: TenantDb,
    private readonly extensions: Extensions,
    private readonly changes: AccessChanges,
    private readonly rate: RequestRate,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const rule = this.reflector.get<AccessRule | undefined>(ACCESS_RULE, context.getHandler());
    if (!rule) throw new Error(`${context.getHandler().name} declares neither Requires nor Public.`);
    if (rule === 'public') return true;

    const request = context.switchToHttp().getRequest<RoostRequest>();
    request.authorize = async () => {
      const actor = await this.authenticator.authenticate(context);
      if (rule.operator && !actor.isOperator) throw notFound('page');
      const { workspaceId, ...params } = request.params;
      if (workspaceId !== undefined && !rule.operator) {
        request.member = await this.enter(actor, workspaceId, params, rule);
      }
      requireScope(actor, rule);
      request.actor = actor;
      request.onAccessChange = (listener) => this.changes.listen(actor.userId, listener);
    };
    await request.authorize();
    if (request.member) await this.rate.count(request.member.workspaceId);
    return true;
  }

  private enter(
    actor: Actor,
    workspaceId: string,
    params: Record<string, string>,
    rule: Requirement,
  ): Promise<Member> {
    if (!Id.safeParse(workspaceId).success || (actor.onlyWorkspaceId ?? workspaceId) !== workspaceId) {
      throw notFound('workspace');
    }
    return this.db.run(workspaceId, async (tx) => {
      const member = await findMember(tx, actor, workspaceId);
      let unowned: ResourceAccess | undefined;
      for (const [param, id] of Object.entries(params).filter(([name]) => name.endsWith('Id'))) {
        const access = this.accessFor(param);
        const relation = Id.safeParse(id).success ? await access.relation(tx, member, id) : undefined;
        if (!relation) throw notFound(access.noun);
        if (rule.owner === param && relation !== 'owner') unowned = access;
      }
      if (unowned)
        throw forbidden('owner_only', `Only this ${unowned.noun}'s owner can do that.`, 'Ask its owner.');
      if (rule.admin && member.role !== 'admin') {
        throw forbidden('admin_only', "Only this workspace's admins can do that.", 'Ask an admin.');
      }
      return member;
    });
  }

  private accessFor(param: string): ResourceAccess {
    const access = this.extensions.of(resourceAccess).find((candidate) => candidate.param === param);
    if (!access) throw new Error(`No ResourceAccess decides who sees :${param}.`);
    return access;
  }
}

async function findMember(tx: Tx, actor: Actor, workspaceId: string): Promise<Member> {
  const [found] = await tx.$queryRaw<{ role: Member['role']; suspended: boolean }[]>`
    SELECT m.role, w.suspended_at IS NOT NULL AS suspended
    FROM memberships m JOIN workspaces w ON w.id = m.workspace_id
    WHERE m.workspace_id = ${workspaceId}::uuid AND m.user_id = ${actor.userId}::uuid`;
  if (!found) throw notFound('workspace');
  if (found.suspended) {
    throw forbidden(
      'workspace_suspended',
      'This workspace is suspended.',
      "Contact this installation's operator.",
    );
  }
  return { ...actor, workspaceId, role: found.role };
}

export function requireScope(actor: Actor, { scope }: Requirement): void {
  if (actor.scopes.includes(scope)) return;
  throw forbidden('scope_missing', `This token lacks the scope ${scope}.`, 'Make a token that has it.');
}
