import { Injectable } from '@nestjs/common';
import { type ApprovalObserver, approvalObservers, Approvals, subjectOf } from '#approvals';
import { BotChanges } from '#bots';
import { infoOf } from '#connections';
import { MAX_HOSTS, type NetworkChange, type NetworkMode, type NetworkRules } from '#contracts/network-rules';
import { type Approval, type NetworkRule, TenantDb, type Tx } from '#db';
import { conflict } from '#errors';
import type { BotRef } from '#leases';
import { Extends } from '#platform';
import { readListEntry } from './hosts.ts';

/** Guards the bot's network for good, from its next revision. */
export function noteCredential(tx: Tx, { workspaceId, botId }: BotRef): Promise<NetworkRule> {
  const update = { hadCredential: true };
  return tx.networkRule.upsert({ where: { botId }, create: { workspaceId, botId, ...update }, update });
}

/** It also notes, for good, that the bot has a credential now. It runs before any call that could use one. */
export async function loadRules(tx: Tx, { workspaceId, botId }: BotRef): Promise<NetworkRules> {
  let row = await tx.networkRule.findUnique({ where: { botId } });
  if (!row?.hadCredential) {
    const connections = await tx.connection.findMany({ where: { grants: { some: { botId } } } });
    if (connections.some((connection) => infoOf(connection).auth !== 'none'))
      row = await noteCredential(tx, { workspaceId, botId });
  }
  return {
    mode: (row?.mode ?? 'guarded') as NetworkMode,
    hosts: row?.hosts ?? [],
    hadCredential: row?.hadCredential ?? false,
  };
}

async function apply(
  tx: Tx,
  { workspaceId, botId }: BotRef,
  { mode, add = [], remove = [] }: NetworkChange,
): Promise<void> {
  await tx.networkRule.createMany({ data: { workspaceId, botId }, skipDuplicates: true });
  // This locks the row, so that changes to the list take turns.
  const row = await tx.networkRule.update({ where: { botId }, data: { workspaceId, mode } });
  const hosts = [...new Set([...row.hosts, ...add]).difference(new Set(remove))].sort();
  if (hosts.length > MAX_HOSTS) {
    throw conflict(
      'too_many_hosts',
      `A bot's list can hold at most ${MAX_HOSTS} hosts.`,
      'Remove some, or use *.example.com.',
    );
  }
  await tx.networkRule.update({ where: { botId }, data: { hosts } });
}

@Injectable()
export class NetworkRuleService {
  constructor(
    private readonly db: TenantDb,
    private readonly changes: BotChanges,
    private readonly approvals: Approvals,
  ) {}

  show(bot: BotRef): Promise<NetworkRules> {
    return this.db.run(bot.workspaceId, (tx) => loadRules(tx, bot));
  }

  change(bot: BotRef, { mode, add, remove }: NetworkChange): Promise<NetworkRules> {
    const change = { mode, add: add?.map(readListEntry), remove: remove?.map(readListEntry) };
    return this.changes.commit(bot.workspaceId, async (tx, affects) => {
      if (mode && mode !== 'guarded')
        await this.approvals.void(tx, { botId: bot.botId, kind: 'hosts' }, 'The network rules have changed.');
      await apply(tx, bot, change);
      affects(bot.botId);
      return loadRules(tx, bot);
    });
  }
}

@Extends(approvalObservers)
export class HostDecisions implements ApprovalObserver {
  async resolved(tx: Tx, approval: Approval): Promise<void> {
    const add = subjectOf(approval, 'hosts')?.hosts;
    if (add && approval.status === 'allowed') await apply(tx, approval, { add });
  }
}
