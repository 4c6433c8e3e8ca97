import { Injectable } from '@nestjs/common';
import { BotChanges } from '#bots';
import type { ModelChange, ModelDetails, NewModel } from '#contracts/models';
import { SystemDb, type Tx } from '#db';
import { conflict, type RoostError } from '#errors';
import type { BotRef } from '#leases';
import { detailsOf, type Model, SETTINGS_MODEL_ID } from './model.ts';
import { ModelSetup, pick } from './model-setup.ts';
import { ModelStore } from './model-store.ts';
import { DEMO } from './providers.ts';

function fixedBySettings(): RoostError {
  return conflict(
    'model_in_settings',
    'ROOST_MODEL sets the default model, so it cannot be changed here.',
    'Change or remove that setting, and restart Roost.',
  );
}

/** The models that the operator offers to every workspace. */
@Injectable()
export class IncludedModelService {
  constructor(
    private readonly db: SystemDb,
    private readonly store: ModelStore,
    private readonly setup: ModelSetup,
    private readonly changes: BotChanges,
  ) {}

  async list(): Promise<ModelDetails[]> {
    return (await this.store.included(this.db.installation)).map(detailsOf);
  }

  /** The first model becomes the default, and so does the first real one after the demo. */
  async add(given: NewModel): Promise<ModelDetails> {
    const model = await this.setup.create('included', given, await this.store.included(this.db.installation));
    return this.commit(async (tx) => {
      const current = (await this.store.included(tx)).find(({ isDefault }) => isDefault);
      const isDefault = !this.store.fromSettings && (!current || current.provider === DEMO);
      await tx.includedModel.create({ data: this.store.columnsOf(model, null) });
      if (isDefault) await setDefault(tx, model.id);
      return detailsOf({ ...model, isDefault });
    });
  }

  async change(id: string, change: ModelChange): Promise<ModelDetails> {
    const model = await this.setup.change(await this.stored(id), change);
    await this.commit((tx) =>
      tx.includedModel.update({ where: { id }, data: this.store.columnsOf(model, null) }),
    );
    return detailsOf(model);
  }

  async makeDefault(id: string): Promise<void> {
    await this.stored(id);
    if (this.store.fromSettings) throw fixedBySettings();
    await this.commit((tx) => setDefault(tx, id));
  }

  async remove(id: string): Promise<void> {
    await this.stored(id);
    await this.commit((tx) => tx.includedModel.delete({ where: { id } }));
  }

  private async stored(id: string): Promise<Model> {
    const model = pick(await this.store.included(this.db.installation), id);
    if (id === SETTINGS_MODEL_ID) throw fixedBySettings();
    return model;
  }

  /** Every bot on an included model reads it afresh. Only those that are awake need telling. */
  private async commit<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    const { result, awake } = await this.db.across('included models', async (tx) => {
      await tx.$executeRaw`LOCK included_models IN EXCLUSIVE MODE`;
      return {
        result: await work(tx),
        awake: await tx.$queryRaw<BotRef[]>`
          WITH raised AS (
            UPDATE bots SET revision = revision + 1
            WHERE NOT EXISTS (SELECT FROM own_models WHERE id = bots.model_id) RETURNING id)
          SELECT workspace_id AS "workspaceId", bot_id AS "botId"
          FROM bot_leases JOIN raised ON raised.id = bot_id WHERE expires_at > now()`,
      };
    });
    await Promise.all(awake.map(({ workspaceId, botId }) => this.changes.announce(workspaceId, [botId])));
    return result;
  }
}

async function setDefault(tx: Tx, id: string): Promise<void> {
  await tx.includedModel.updateMany({ data: { isDefault: false } });
  await tx.includedModel.update({ where: { id }, data: { isDefault: true } });
}
