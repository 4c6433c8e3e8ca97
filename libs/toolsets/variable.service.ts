import { Injectable } from '@nestjs/common';
import { BotChanges } from '#bots';
import { MAX_VARIABLES, type Variable } from '#contracts/toolsets';
import { TenantDb, type Tx } from '#db';
import { conflict, invalid, notFound } from '#errors';
import { isReservedVariable } from '#hermes';
import type { BotRef } from '#leases';
import { noteCredential } from '#network-rules';
import { SecretBox, type SecretContext } from '#platform';

const contextOf = ({ workspaceId, botId }: BotRef, name: string): SecretContext => ({
  workspaceId,
  record: `variable:${botId}:${name}`,
});

/** Values that the owner gives to the bot itself, for skills and commands. The API never shows them again. */
@Injectable()
export class VariableService {
  constructor(
    private readonly db: TenantDb,
    private readonly changes: BotChanges,
    private readonly secrets: SecretBox,
  ) {}

  async list({ workspaceId, botId }: BotRef): Promise<Variable[]> {
    const rows = await this.db.run(workspaceId, (tx) =>
      tx.botVariable.findMany({ where: { botId }, orderBy: { name: 'asc' } }),
    );
    return rows.map(({ name, updatedAt }) => ({ name, updatedAt: updatedAt.toISOString() }));
  }

  async set(bot: BotRef, name: string, value: string): Promise<void> {
    if (isReservedVariable(name))
      throw invalid(
        'reserved_variable',
        `${name} would change how the bot itself runs.`,
        'Choose another name.',
      );
    const { workspaceId, botId } = bot;
    const sealedValue = this.secrets.seal(value, contextOf(bot, name));
    await this.changes.commit(workspaceId, async (tx, affects) => {
      if ((await tx.botVariable.count({ where: { botId, name: { not: name } } })) >= MAX_VARIABLES)
        throw conflict(
          'too_many_variables',
          `A bot can have at most ${MAX_VARIABLES} variables.`,
          'Remove one first.',
        );
      await tx.botVariable.upsert({
        where: { botId_name: { botId, name } },
        create: { workspaceId, botId, name, sealedValue },
        update: { sealedValue },
      });
      await noteCredential(tx, bot);
      affects(botId);
    });
  }

  remove({ workspaceId, botId }: BotRef, name: string): Promise<void> {
    return this.changes.commit(workspaceId, async (tx, affects) => {
      const { count } = await tx.botVariable.deleteMany({ where: { botId, name } });
      if (count === 0) throw notFound('variable');
      affects(botId);
    });
  }

  async open(tx: Tx, bot: BotRef): Promise<Record<string, string>> {
    const rows = await tx.botVariable.findMany({ where: { botId: bot.botId }, orderBy: { name: 'asc' } });
    return Object.fromEntries(
      rows.map(({ name, sealedValue }) => [name, this.secrets.open(sealedValue, contextOf(bot, name))]),
    );
  }
}
