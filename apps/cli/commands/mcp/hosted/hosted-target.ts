import type { CallToolResult } from '@modelcontextprotocol/client';
import type { Connection } from '#contracts/connections';
import { invalid } from '#errors';
import { HermesFolder, type WrittenEntry } from '#mcp-client';
import { findBot } from '../../../find-bot.ts';
import { listConnections } from '../../../find-connection.ts';
import { loadSession } from '../../../session.ts';
import type { ConnectOptions } from '../../apps/connect.ts';
import {
  type CatalogRow,
  type Draft,
  type McpTarget,
  type OnStep,
  type ServerChanges,
  type ServerSummary,
  type SignInChoices,
  type TestReport,
  usualTokenVariable,
} from '../target.ts';
import type { Terminal } from '../terminal.ts';
import { HostedBot, type HostedOptions } from './hosted-bot.ts';
import { sendEntries } from './send-entries.ts';
import { HostedDraft } from './hosted-draft.ts';

/** A bot on a running Roost. */
export class HostedTarget implements McpTarget {
  readonly #drafts: HostedDraft[] = [];

  private constructor(
    readonly bot: HostedBot,
    readonly place: string,
  ) {}

  static async open(botName: string, terminal: Terminal, options: HostedOptions): Promise<HostedTarget> {
    const session = await loadSession();
    const { id, name } = await findBot(session, botName);
    return new HostedTarget(new HostedBot(session, id, terminal, options), `the bot ${name}`);
  }

  /** The caller's own that the bot has, switched on or not. */
  connections(): Promise<Connection[]> {
    return listConnections(this.bot.session, { bot: this.bot.id });
  }

  async list(): Promise<ServerSummary[]> {
    const [grants, connections] = await Promise.all([this.bot.grants(), this.connections()]);
    return grants.map((grant) => {
      const own = connections.find(({ id }) => id === grant.connectionId);
      const { include, exclude } = own?.options.tools ?? {};
      return {
        name: grant.name,
        transport: grant.transport,
        enabled: grant.enabled && grant.status !== 'off',
        location: own?.address ?? `from ${grant.ownerName}`,
        oauth: own?.auth === 'oauth',
        include,
        exclude,
        notes: own?.problem ? [`${own.problem.message} ${own.problem.fix}`] : [],
      };
    });
  }

  async test(name: string, onStep?: OnStep): Promise<TestReport> {
    return (await this.bot.own(name)).test(onStep);
  }

  draft(name: string, variables: Record<string, string>): Draft {
    const draft = new HostedDraft(this.bot, name, variables);
    this.#drafts.push(draft);
    return draft;
  }

  async saveAll(entries: Record<string, WrittenEntry>): Promise<void> {
    await sendEntries(this.bot, entries, {}, { botIds: [this.bot.id], replace: true });
  }

  async hasVariable(name: string): Promise<boolean> {
    return Boolean((await new HermesFolder(process.env).environment())[name]);
  }

  tokenVariable(name: string): Promise<string> {
    return Promise.resolve(usualTokenVariable(name));
  }

  async update(name: string, { enabled, filter }: ServerChanges): Promise<void> {
    const connection = await this.bot.own(name);
    const { options, botIds } = await connection.show();
    const { resources, prompts } = options.tools ?? {};
    const tools = filter && { resources, prompts, include: filter.include, exclude: filter.exclude };
    // Other bots keep a connection that is switched off for this one.
    const forThisBotOnly = enabled === false && botIds.some((botId) => botId !== this.bot.id);
    await connection.change({ enabled: forThisBotOnly ? undefined : enabled, options: tools && { tools } });
    if (enabled || forThisBotOnly) await this.bot.grant(connection.id, enabled);
  }

  remove(name: string): Promise<void> {
    return this.bot.remove(name);
  }

  async signIn(name: string, choices: SignInChoices): Promise<void> {
    await (await this.bot.own(name)).signIn(this.bot.terminal, choices);
  }

  call(name: string, tool: string, args: Record<string, unknown>): Promise<CallToolResult> {
    return this.bot.call(name, tool, args);
  }

  async catalog(search: string): Promise<CatalogRow[]> {
    const { searchListings, summaryOf } = await import('../../apps/listings.ts');
    const [listings, connections] = await Promise.all([
      searchListings(this.bot.session, search),
      this.connections(),
    ]);
    const installed = new Set(
      connections
        .filter(({ botIds }) => botIds.includes(this.bot.id))
        .map(({ catalogEntry }) => catalogEntry),
    );
    return listings.map((listing) => ({
      ...listing,
      description: summaryOf(listing),
      featured: listing.popular,
      installed: installed.has(listing.id),
    }));
  }

  async install(id: string, options: ConnectOptions): Promise<void> {
    const { connectApp } = await import('../../apps/connect.ts');
    await connectApp(this.bot.session, this.bot.terminal, id, [this.bot.id], options);
  }

  runSetup(id: string): Promise<string> {
    return Promise.reject(
      invalid(
        'setup_not_possible',
        `${id} has to be built from its repository, which a hosted bot cannot do.`,
        'Run it yourself, and add it with --url.',
      ),
    );
  }

  async close(): Promise<void> {
    await Promise.all(this.#drafts.splice(0).map((draft) => draft.discard()));
  }
}
