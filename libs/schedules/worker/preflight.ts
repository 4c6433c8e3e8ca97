import { aliasOf, BotConnections, type GrantedConnection } from '#connections';
import { TenantDb } from '#db';
import { conflict, type RoostError } from '#errors';
import type { CurrentRun } from '#helper';
import type { HeldBot } from '#leases';
import { Extends } from '#platform';
import { type TurnHook, turnHooks } from '#runs';
import { briefing } from '../run-text.ts';
import { SCHEDULED } from '../schedule-row.ts';

/** Fails a scheduled run, before it costs anything, if a connection that it relies on is missing. */
@Extends(turnHooks)
export class Preflight implements TurnHook {
  constructor(
    private readonly db: TenantDb,
    private readonly connections: BotConnections,
  ) {}

  async beforeTurn(bot: HeldBot, { info }: CurrentRun): Promise<string[]> {
    const id = info.origin === SCHEDULED && info.originRef;
    const schedule =
      id && (await this.db.run(bot.workspaceId, (tx) => tx.schedule.findUnique({ where: { id } })));
    if (!schedule) return [];

    const granted = await this.connections.of(bot);
    const words = `_${aliasOf(schedule.prompt).toLowerCase()}_`;
    const named = [...granted.values()].filter(({ connection }) =>
      words.includes(`_${connection.alias.toLowerCase()}_`),
    );
    for (const name of [...schedule.needs, ...named.map(({ connection }) => connection.name)]) {
      const fault = faultOf(name, granted.get(aliasOf(name)));
      if (fault) throw fault;
    }
    return [briefing(schedule.quiet)];
  }
}

function faultOf(name: string, granted: GrantedConnection | undefined): RoostError | undefined {
  const missing = (why: string, fix: string): RoostError =>
    conflict('connection_missing', `This schedule needs the connection ${name}, which ${why}.`, fix);
  if (!granted) {
    return missing(
      'the bot no longer has',
      "Give it back on the bot's Tools tab. To go on without it, pause and resume the schedule.",
    );
  }
  const { refusal, isListed, connection } = granted;
  if (refusal) return missing('is not allowed', refusal.fix);
  if (connection.status === 'needs_sign_in')
    return missing('is signed out', 'Sign in again under Connections.');
  return isListed ? undefined : missing('has not connected', 'Test it under Connections.');
}
