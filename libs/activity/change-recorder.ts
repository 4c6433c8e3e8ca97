import { type CallHandler, type ExecutionContext, Injectable, type NestInterceptor } from '@nestjs/common';
import { concatMap, type Observable, tap } from 'rxjs';
import { Me, SignIn } from '#contracts/accounts';
import { SystemDb } from '#db';
import { RoostError } from '#errors';
import { describeCredential, type RoostRequest } from '#http';
import { Log } from '#platform';
import { Activity } from './activity.ts';
import { describeChange } from './describe-change.ts';
import type { NewEntry } from './entry.ts';

const CHANGING_METHODS = new Set(['POST', 'PUT', 'PATCH', 'DELETE']);

/** Records each sign-in, and each request that changed something: with its fields' names, never their values. */
@Injectable()
export class ChangeRecorder implements NestInterceptor {
  constructor(
    private readonly activity: Activity,
    private readonly system: SystemDb,
    private readonly log: Log,
  ) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const request = context.switchToHttp().getRequest<RoostRequest>();
    if (!CHANGING_METHODS.has(request.method)) return next.handle();
    return next.handle().pipe(
      // Not waited for, or the time of the answer would tell which addresses have an account.
      tap({
        error: (error: unknown) =>
          this.log.background('recording a refused sign-in', this.refused(request, error)),
      }),
      concatMap(async (reply: unknown) => {
        await this.record(request, reply).catch((error: unknown) =>
          this.log.error('a change was not recorded', { error }),
        );
        return reply;
      }),
    );
  }

  private async record(request: RoostRequest, reply: unknown): Promise<void> {
    const entry = request.actor ? changeIn(request, reply) : signInIn(request, reply);
    if (entry) await this.store(request, entry);
  }

  private async refused(request: RoostRequest, error: unknown): Promise<void> {
    if (
      !(error instanceof RoostError) ||
      error.kind !== 'unauthenticated' ||
      routeOf(request) !== 'auth/sign-in'
    )
      return;
    const { email } = SignIn.parse(request.body);
    const user = await this.system.installation.user.findUnique({ where: { email }, select: { id: true } });
    if (!user) return;
    await this.store(request, {
      kind: 'sign_in',
      name: 'Roost sign-in',
      outcome: 'refused',
      userId: user.id,
      actor: `From ${request.ip}`,
      detail: request.get('user-agent'),
    });
  }

  private async store(request: RoostRequest, entry: Unplaced): Promise<void> {
    await this.system.across('activity log', async (tx) => {
      // What concerns a whole account shows in each of its workspaces.
      const places = request.member
        ? [request.member]
        : await tx.membership.findMany({ where: { userId: entry.userId } });
      await this.activity.record(tx, ...places.map(({ workspaceId }) => ({ ...entry, workspaceId })));
    });
  }
}

type Unplaced = Omit<NewEntry, 'workspaceId'> & { userId: string };

function routeOf(request: RoostRequest): string {
  return (request.route as { path: string }).path.replace(/^\/api\/(workspaces\/:workspaceId\/)?/, '');
}

function changeIn(request: RoostRequest, reply: unknown): Unplaced | undefined {
  const { actor, member, params, method } = request;
  const fields = request.is('json') ? Object.keys((request.body ?? {}) as object) : [];
  const described = describeChange({ method, route: routeOf(request), params, fields, reply });
  if (!actor || !described) return undefined;
  return {
    ...described,
    kind: 'setting',
    outcome: 'succeeded',
    userId: actor.userId,
    botId: member && params.botId,
    actor: `${actor.name}, from ${describeCredential(actor)}`,
  };
}

function signInIn(request: RoostRequest, reply: unknown): Unplaced | undefined {
  const route = routeOf(request);
  const user = route.startsWith('auth/') ? Me.safeParse(reply).data?.user : undefined;
  if (!user) return undefined;
  return {
    kind: 'sign_in',
    name: `Roost ${route.slice('auth/'.length)}`,
    outcome: 'succeeded',
    userId: user.id,
    actor: `${user.name}, from ${request.ip}`,
    detail: request.get('user-agent'),
  };
}
