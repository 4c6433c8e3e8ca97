import { Injectable } from '@nestjs/common';
import type { Prices } from '#contracts/models';
import { type IncludedModel, type OwnModel, Prisma, type Tx } from '#db';
import { conflict } from '#errors';
import type { BotRef, HeldBot } from '#leases';
import { SecretBox, Settings } from '#platform';
import type { Model } from './model.ts';
import { readSettingsModel } from './settings-model.ts';

type Columns = Omit<Prisma.IncludedModelCreateInput, 'isDefault'>;

/** The models there are: in the settings, offered by the operator, and on a workspace's own key. */
@Injectable()
export class ModelStore {
  readonly fromSettings: Model | undefined;

  constructor(
    private readonly secrets: SecretBox,
    settings: Settings,
  ) {
    this.fromSettings = readSettingsModel(settings);
  }

  async included(tx: Tx): Promise<Model[]> {
    const stored = (await tx.includedModel.findMany({ orderBy: { id: 'asc' } })).map((row) => this.open(row));
    return this.fromSettings ? [this.fromSettings, ...stored] : stored;
  }

  async own(tx: Tx, workspaceId: string): Promise<Model[]> {
    const rows = await tx.ownModel.findMany({ where: { workspaceId }, orderBy: { id: 'asc' } });
    return rows.map((row) => this.open(row));
  }

  async available(tx: Tx, workspaceId: string): Promise<Model[]> {
    return [...(await this.included(tx)), ...(await this.own(tx, workspaceId))];
  }

  /** The model that a bot has chosen, or else the default. Nothing stands in for one that is gone. */
  async resolve(tx: Tx, workspaceId: string, modelId: string | null): Promise<Model> {
    if (!modelId && this.fromSettings) return this.fromSettings;
    const models = await this.available(tx, workspaceId);
    const model = models.find(({ id, isDefault }) => (modelId ? id === modelId : isDefault));
    if (model) return model;
    throw modelId
      ? conflict(
          'model_removed',
          "This bot's model has been removed.",
          "Choose another in the bot's settings.",
        )
      : conflict(
          'no_model',
          'No model has been chosen yet.',
          "The operator chooses the included model under Admin, Models. Or add your workspace's own key, and pick it in the bot's settings.",
        );
  }

  of(bot: HeldBot): Promise<Model> {
    return bot.cached(this.load);
  }

  columnsOf(model: Model, workspaceId: string | null): Columns {
    const { key, source: _, isDefault: __, ...columns } = model;
    const sealedKey = key ? this.secrets.seal(key, { workspaceId, record: `model:${model.id}` }) : null;
    return { ...columns, sealedKey, prices: model.prices ?? Prisma.DbNull };
  }

  private readonly load = async (tx: Tx, { workspaceId, botId }: BotRef): Promise<Model> => {
    const { modelId } = await tx.bot.findUniqueOrThrow({ where: { id: botId }, select: { modelId: true } });
    return this.resolve(tx, workspaceId, modelId);
  };

  private open(row: IncludedModel | OwnModel): Model {
    const { sealedKey, workspaceId, isDefault, ...columns } = { workspaceId: null, isDefault: false, ...row };
    return {
      ...columns,
      source: workspaceId ? 'own' : 'included',
      key: sealedKey ? this.secrets.open(sealedKey, { workspaceId, record: `model:${row.id}` }) : '',
      prices: row.prices as Prices | null,
      isDefault: isDefault && !this.fromSettings,
    };
  }
}
