import { Injectable } from '@nestjs/common';
import {
  PROVIDER_APIS,
  type ProviderSettings,
  type Purpose,
  PURPOSES,
  ToolProvider,
} from '#contracts/toolsets';
import { SystemDb } from '#db';
import { conflict, invalid } from '#errors';
import { SecretBox, type SecretContext } from '#platform';

export type Provider = Omit<ToolProvider, 'hasKey'> & { key: string | undefined };

const contextOf = (purpose: Purpose): SecretContext => ({
  workspaceId: null,
  record: `tool-provider:${purpose}`,
});

/** The operator's providers. They are read for every call, so a removal binds at once. */
@Injectable()
export class ProviderStore {
  constructor(
    private readonly db: SystemDb,
    private readonly secrets: SecretBox,
  ) {}

  async list(): Promise<ToolProvider[]> {
    const rows = await this.db.installation.toolProvider.findMany({ orderBy: { purpose: 'asc' } });
    return rows.map((row) => ToolProvider.parse({ ...row, hasKey: row.sealedKey !== null }));
  }

  async find(purpose: Purpose): Promise<Provider | undefined> {
    const row = await this.db.installation.toolProvider.findUnique({ where: { purpose } });
    if (!row) return undefined;
    const key = row.sealedKey ? this.secrets.open(row.sealedKey, contextOf(purpose)) : undefined;
    return { ...ToolProvider.omit({ hasKey: true }).parse(row), key };
  }

  async require(purpose: Purpose): Promise<Provider> {
    const provider = await this.find(purpose);
    if (provider) return provider;
    throw conflict(
      'tool_not_set_up',
      `${PURPOSES[purpose].title} is not set up.`,
      'Ask the operator to add a provider.',
    );
  }

  /** Fills in the defaults. A stored key never follows a provider to another address. */
  async complete(purpose: Purpose, settings: ProviderSettings): Promise<Provider> {
    const { title, apis, model = null, voice = null } = PURPOSES[purpose];
    const api = PROVIDER_APIS[settings.api];
    if (!apis.includes(settings.api))
      throw invalid(
        'wrong_provider',
        `${api.title} does not offer ${title.toLowerCase()}.`,
        `Use ${apis.join(' or ')}.`,
      );
    const url = (settings.url ?? api.url)?.replace(/\/+$/, '');
    if (!url) throw invalid('url_required', `${api.title} has no usual address.`, "Give your server's.");
    const stored = settings.key ? undefined : await this.find(purpose);
    const key = settings.key ?? (stored?.url === url ? stored.key : undefined);
    if (!key && url === api.url) throw invalid('key_required', `${api.title} needs a key.`, 'Give one.');
    return { ...settings, purpose, url, key, model: settings.model ?? model, voice: settings.voice ?? voice };
  }

  async save({ key, ...provider }: Provider): Promise<void> {
    const { purpose } = provider;
    const row = { ...provider, sealedKey: key ? this.secrets.seal(key, contextOf(purpose)) : null };
    await this.db.installation.toolProvider.upsert({ where: { purpose }, create: row, update: row });
    await this.replanEveryBot();
  }

  async remove(purpose: Purpose): Promise<void> {
    await this.db.installation.toolProvider.deleteMany({ where: { purpose } });
    await this.replanEveryBot();
  }

  /** A worker reads the revision when it claims a bot's next run. */
  async replanEveryBot(): Promise<void> {
    await this.db.across('tool providers', (tx) =>
      tx.bot.updateMany({ data: { revision: { increment: 1 } } }),
    );
  }
}
