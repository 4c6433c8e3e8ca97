import { join } from 'node:path';
import type { CallToolResult } from '@modelcontextprotocol/client';
import { invalid, messageOf, RoostError } from '#errors';
import {
  diagnose,
  type DiagnosisStep,
  type Grant,
  type HermesFolder,
  isRemote,
  isSignedIn,
  isGrantFor,
  keepInFolder,
  localNetwork,
  localSpawn,
  McpConnection,
  memoryTokenStore,
  type Network,
  OAuthCredentials,
  type Ports,
  readEntry,
  type ResolvedEntry,
  revokeGrant,
  saveGrant,
  type ServerEntry,
  shapeResult,
  type TokenStore,
  type WrittenEntry,
} from '#mcp-client';
import type { OnStep, SignInChoices, TestReport } from '../target.ts';
import { shellWord, type Terminal } from '../terminal.ts';

function needsLogin(entry: ResolvedEntry, code = ''): boolean {
  return (
    isRemote(entry) && entry.oauth !== undefined && ['sign_in_required', 'credential_refused'].includes(code)
  );
}

/** Connects to one server of a Hermes folder. With `unsavedVariables` it is a draft, and keeps its tokens in memory. */
export class LocalServer {
  readonly #draftTokens: TokenStore | undefined;

  constructor(
    private readonly folder: HermesFolder,
    private readonly name: string,
    private readonly terminal: Terminal,
    private readonly unsavedVariables?: Record<string, string>,
  ) {
    this.#draftTokens = unsavedVariables && memoryTokenStore();
  }

  async test(written: unknown, onStep?: OnStep): Promise<TestReport> {
    let entry: ResolvedEntry;
    try {
      entry = await this.#resolve(written);
    } catch (error) {
      if (!(error instanceof RoostError)) throw error;
      const step: DiagnosisStep = {
        name: 'configuration',
        status: 'failed',
        summary: error.message,
        details: [],
        code: error.code,
        fix: error.fix,
      };
      onStep?.(step);
      return { ok: false, steps: [step], allTools: [] };
    }
    const grant = isRemote(entry) && entry.oauth ? await this.#tokens(entry.url).read() : undefined;
    const lacksToken =
      isRemote(entry) && entry.oauth && !(grant && isGrantFor(grant, entry.url) && isSignedIn(grant));
    const { notes } = readEntry(this.name, written);
    return diagnose(this.name, entry, await this.#ports(entry), (step) => {
      if (step.name === 'configuration' && step.status !== 'failed' && notes.length > 0) {
        Object.assign(step, { status: 'warning', details: [...step.details, ...notes] });
      }
      if (step.name === 'sign-in' && step.status === 'ok' && lacksToken) {
        Object.assign(step, {
          status: 'warning',
          summary: 'Not signed in. The server lists its tools to anyone, but may refuse calls.',
          fix: this.#loginFix(),
        });
      }
      if (needsLogin(entry, step.code)) step.fix = this.#loginFix();
      onStep?.(step);
    });
  }

  async call(written: unknown, tool: string, args: Record<string, unknown>): Promise<CallToolResult> {
    const entry = await this.#resolve(written);
    if (entry.enabled === false) {
      throw invalid(
        'server_disabled',
        `${this.name} is switched off (enabled: false).`,
        `Run \`roost mcp configure ${shellWord(this.name)} --enable\`.`,
      );
    }
    const connection = new McpConnection(this.name, entry, await this.#ports(entry));
    try {
      const keep = keepInFolder(join(this.folder.path, 'cache', 'mcp-results'));
      return await shapeResult(await connection.call(tool, args), { keep });
    } catch (error) {
      if (!(error instanceof RoostError) || !needsLogin(entry, error.code)) throw error;
      throw new RoostError({
        kind: error.kind,
        code: error.code,
        message: error.message,
        fix: this.#loginFix(),
      });
    } finally {
      await connection.close();
    }
  }

  /** The earlier tokens stay until the new ones have arrived. */
  async signIn(written: unknown, choices: SignInChoices): Promise<void> {
    const entry = await this.#resolve(written);
    if (!isRemote(entry) || !entry.oauth) {
      throw invalid(
        'not_oauth',
        `${this.name} does not sign in by OAuth.`,
        'If its server does, give the entry a url and `auth: oauth`.',
      );
    }
    const store = this.#tokens(entry.url);
    const previous = choices.newClient ? undefined : await store.read();
    const { signInHere } = await import('./sign-in-here.ts');
    await saveGrant(
      store,
      await signInHere(this.name, entry, {
        ...choices,
        previous,
        network: await this.#network(),
        terminal: this.terminal,
      }),
    );
  }

  async save(entry: WrittenEntry): Promise<void> {
    await this.bindEarlierTokens();
    await this.folder.setVariables(this.unsavedVariables ?? {});
    await this.folder.saveServers({ [this.name]: entry });
    const grant = await this.#draftTokens?.read();
    if (grant) await saveGrant(this.folder.tokenStore(this.name), grant);
  }

  /** The tokens are already gone from here, so a vendor that cannot be told is no failure. */
  async revoke(written: unknown, grant: Grant): Promise<void> {
    try {
      const entry = await this.#resolve(written).catch(() => undefined);
      await revokeGrant(grant, {
        network: await this.#network(),
        tls: entry && isRemote(entry) ? entry.tls : undefined,
        requestTimeoutMs: 5000,
      });
    } catch (error) {
      this.terminal.say(`! The vendor could not be asked to end the sign-in: ${messageOf(error)}`, 'yellow');
    }
  }

  /** Tokens that Hermes left under this name belong to the entry that is being replaced, or to none. */
  async bindEarlierTokens(): Promise<void> {
    const earlier = await this.#resolve((await this.folder.read()).raw[this.name]).catch(() => undefined);
    await this.folder.tokenStore(this.name, earlier && isRemote(earlier) ? earlier.url : 'unknown').read();
  }

  #loginFix(): string {
    return `Run \`roost mcp login ${shellWord(this.name)}\`.`;
  }

  async #resolve(written: unknown): Promise<ResolvedEntry> {
    return this.folder.resolve(this.name, readEntry(this.name, written).entry, this.unsavedVariables);
  }

  #tokens(url: string): TokenStore {
    return this.#draftTokens ?? this.folder.tokenStore(this.name, url);
  }

  async #network(): Promise<Network> {
    return localNetwork(await this.folder.environment());
  }

  async #ports(entry: ResolvedEntry): Promise<Ports> {
    const network = isRemote(entry) ? await this.#network() : undefined;
    return localPorts(this.folder, entry, network, (url) => this.#tokens(url));
  }
}

export function localPorts(
  folder: HermesFolder,
  entry: ServerEntry,
  network: Network | undefined,
  tokensFor: (url: string) => TokenStore,
): Ports {
  if (!isRemote(entry) || !network)
    return { spawn: localSpawn({ env: { ...process.env, HERMES_HOME: folder.path } }) };
  return {
    network,
    credentials: entry.oauth && new OAuthCredentials(entry, { network, store: tokensFor(entry.url) }),
  };
}
