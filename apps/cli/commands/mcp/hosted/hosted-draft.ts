import { homedir } from 'node:os';
import { dataOf } from '#api-client';
import { invalid } from '#errors';
import { expand, HermesFolder, readText, referencesOf, variablesFrom, type WrittenEntry } from '#mcp-client';
import { inWorkspace } from '../../../session.ts';
import type { Draft, SignInChoices, TestReport } from '../target.ts';
import { ALL, HostedConnection } from './hosted-connection.ts';
import type { HostedBot } from './hosted-bot.ts';

/** A connection that is tried out ungranted, and reaches the bot only when it is saved. */
export class HostedDraft implements Draft {
  #connection: HostedConnection | undefined;
  #isSaved = false;

  constructor(
    private readonly bot: HostedBot,
    private readonly name: string,
    private readonly given: Record<string, string>,
  ) {}

  async signIn(entry: WrittenEntry, choices: SignInChoices): Promise<void> {
    await (await this.#create(entry)).signIn(this.bot.terminal, choices);
  }

  async test(entry: WrittenEntry): Promise<TestReport> {
    return (await this.#create(entry)).report();
  }

  async save(entry: WrittenEntry): Promise<void> {
    const wasTried = this.#connection !== undefined;
    const connection = await this.#create(entry);
    const { include, exclude } = entry.tools ?? {};
    if (wasTried && entry.enabled === false) await connection.change({ enabled: false });
    if (wasTried && (include || exclude))
      await connection.change({ options: { tools: { include, exclude } } });
    if (await this.bot.findGrant(this.name)) await this.bot.remove(this.name);
    await this.bot.grant(connection.id);
    this.#isSaved = true;
  }

  async discard(): Promise<void> {
    if (!this.#isSaved) await this.#connection?.remove();
  }

  /** The variables and files that the entry names are read here, on the caller's own machine. */
  async #create(entry: WrittenEntry): Promise<HostedConnection> {
    if (this.#connection) return this.#connection;
    const { session, terminal } = this.bot;
    const valueOf = variablesFrom({ ...(await new HermesFolder(process.env).environment()), ...this.given });
    const references = referencesOf(entry);
    const variables = {
      ...Object.fromEntries(references.variables.map((name) => [name, valueOf(name) ?? ''])),
      ...this.given,
    };
    const files: Record<string, string> = {};
    for (const { path } of references.files) {
      const text = await readText(expand(path, valueOf).replace(/^~(?=\/)/, homedir()));
      if (text === undefined) throw invalid('file_missing', `There is no file ${path}.`, 'Check its path.');
      files[path] = text;
    }
    const body = {
      text: JSON.stringify({ mcp_servers: { [this.name]: entry } }),
      variables,
      files,
      trusted: this.bot.options.trust,
    };
    const { items } = await dataOf(session.api.POST(`${ALL}/import`, { params: inWorkspace(session), body }));
    this.#connection = new HostedConnection(session, items[0]!.id);
    const { forward: forwards } = this.bot.options;
    if (forwards) await this.#connection.change({ server: { forwards } });
    const borrowed = references.variables.filter((name) => !this.given[name]);
    if (borrowed.length > 0)
      terminal.say(`Sent from your environment or .env: ${borrowed.join(', ')}.`, 'dim');
    return this.#connection;
  }
}
