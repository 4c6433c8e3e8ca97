import type { WrittenEntry } from '#mcp-client';
import type { Draft, SignInChoices, TestReport } from '../target.ts';
import type { HostedBot } from './hosted-bot.ts';
import { HostedConnection } from './hosted-connection.ts';
import { sendEntries } from './send-entries.ts';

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
    const earlier = await this.bot.findGrant(this.name);
    if (earlier) await this.bot.revoke(earlier);
    await this.bot.grant(connection.id);
    this.#isSaved = true;
    // Last, so that a refused grant does not cost both connections.
    if (earlier) await this.bot.removeIfUnshared(earlier);
  }

  async discard(): Promise<void> {
    if (!this.#isSaved) await this.#connection?.remove();
  }

  async #create(entry: WrittenEntry): Promise<HostedConnection> {
    if (this.#connection) return this.#connection;
    const [created] = await sendEntries(this.bot, { [this.name]: entry }, this.given);
    this.#connection = new HostedConnection(this.bot.session, created!.id);
    const { forward: forwards } = this.bot.options;
    if (forwards) await this.#connection.change({ server: { forwards } });
    return this.#connection;
  }
}
