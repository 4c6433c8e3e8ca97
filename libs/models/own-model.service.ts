import { Injectable } from '@nestjs/common';
import { BotChanges } from '#bots';
import type { ModelChange, ModelDetails, NewModel } from '#contracts/models';
import { TenantDb, type Tx } from '#db';
import { detailsOf, type Model } from './model.ts';
import { ModelSetup, pick } from './model-setup.ts';
import { ModelStore } from './model-store.ts';

/** The models on a workspace's own keys. None is ever a default: each bot's owner decides where its words go. */
@Injectable()
export class OwnModelService {
  constructor(
    private readonly db: TenantDb,
    private readonly store: ModelStore,
    private readonly setup: ModelSetup,
    private readonly changes: BotChanges,
  ) {}

  async choices(workspaceId: string): Promise<ModelDetails[]> {
    return (await this.db.run(workspaceId, (tx) => this.store.available(tx, workspaceId))).map(detailsOf);
  }

  async list(workspaceId: string): Promise<ModelDetails[]> {
    return (await this.stored(workspaceId)).map(detailsOf);
  }

  async add(workspaceId: string, given: NewModel): Promise<ModelDetails> {
    const model = await this.setup.create('own', given, await this.stored(workspaceId));
    const data = { ...this.store.columnsOf(model, workspaceId), workspaceId };
    await this.db.run(workspaceId, (tx) => tx.ownModel.create({ data }));
    return detailsOf(model);
  }

  async change(workspaceId: string, id: string, change: ModelChange): Promise<ModelDetails> {
    const model = await this.setup.change(pick(await this.stored(workspaceId), id), change);
    const data = this.store.columnsOf(model, workspaceId);
    await this.commit(workspaceId, id, (tx) => tx.ownModel.update({ where: { id }, data }));
    return detailsOf(model);
  }

  remove(workspaceId: string, id: string): Promise<void> {
    return this.commit(workspaceId, id, (tx) => tx.ownModel.delete({ where: { id } }));
  }

  private stored(workspaceId: string): Promise<Model[]> {
    return this.db.run(workspaceId, (tx) => this.store.own(tx, workspaceId));
  }

  private commit(workspaceId: string, modelId: string, work: (tx: Tx) => Promise<unknown>): Promise<void> {
    return this.changes.commit(workspaceId, async (tx, affects) => {
      await work(tx);
      for (const { id } of await tx.bot.findMany({ where: { workspaceId, modelId }, select: { id: true } }))
        affects(id);
    });
  }
}
