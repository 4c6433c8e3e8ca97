import { type BotCheck, botChecks } from '#bots';
import type { BotChange } from '#contracts/bots';
import type { Tx } from '#db';
import { invalid } from '#errors';
import { type Member, type Relation, type ResourceAccess, resourceAccess } from '#http';
import { Extends } from '#platform';
import { ModelStore } from './model-store.ts';

@Extends(resourceAccess)
export class OwnModelAccess implements ResourceAccess {
  readonly param = 'ownModelId';
  readonly noun = 'model';

  async relation(tx: Tx, { role }: Member, id: string): Promise<Relation | undefined> {
    return role === 'admin' && (await tx.ownModel.count({ where: { id } })) ? 'owner' : undefined;
  }
}

@Extends(botChecks)
export class BotModelCheck implements BotCheck {
  constructor(private readonly store: ModelStore) {}

  async check(tx: Tx, { workspaceId }: Member, { modelId }: BotChange): Promise<void> {
    if (!modelId || (await this.store.available(tx, workspaceId)).some(({ id }) => id === modelId)) return;
    throw invalid(
      'unknown_model',
      'This workspace has no such model.',
      'Choose one from `roost models list`.',
    );
  }
}
