import type { CallToolResult } from '@modelcontextprotocol/client';
import { asConnectionError, type CallOptions, ConnectionError, type KeepText, McpConnection, type McpTool, type SavedTools, shapeResult } from '#mcp-client';
import type { ConnectionInfo } from '../connection-info.ts';
import type { OpenedConnection } from './connection-opener.ts';
import type { Finding } from './connection-records.ts';

export interface SessionCallOptions extends CallOptions {
  fingerprint: string;
  keep?: KeepText;
}

/** One open server, which reports what its calls learn. */
export class PooledSession {
  readonly id: string;
  readonly revision: number;
  private readonly client: McpConnection;
  private running = 0;
  private usedAt = performance.now();
  private drained: (() => void) | undefined;

  constructor(
    { id, revision, name, alias }: ConnectionInfo,
    private readonly opened: OpenedConnection,
    private readonly saved: SavedTools | undefined,
    private readonly report: (finding: Finding) => Promise<void>,
  ) {
    this.id = id;
    this.revision = revision;
    const toolStore = { load: () => Promise.resolve(saved), save: (offer: SavedTools) => report({ offer }) };
    const { entry, ports, elicitation } = opened;
    this.client = new McpConnection(name, { ...entry, lazy: true }, { ...ports, toolStore }, { alias, elicitation });
  }

  /** Loads the saved tools. The first call connects. */
  async start(): Promise<void> {
    if (this.saved) await this.client.start();
  }

  async call(connection: ConnectionInfo, tool: McpTool, input: Record<string, unknown>, options: SessionCallOptions): Promise<CallToolResult> {
    const { client } = this;
    this.running++;
    try {
      // A test, or another worker, may have stored a newer list than this session has seen.
      if (client.findTool(tool.name)?.fingerprint !== tool.fingerprint) await client.refresh();
      const result = await client.call(tool.name, input, options);
      if (result.isError && this.opened.verify) await this.requireSignIn();
      else if (connection.status !== 'connected') await this.report({ problem: null });
      return await shapeResult(result, { keep: options.keep, redact: client.redact });
    } catch (error) {
      const isServerDown = error instanceof ConnectionError && (client.state === 'failed' || error.stage === 'sign-in');
      if (isServerDown && error.code !== connection.problem?.code) await this.report({ problem: error });
      throw error;
    } finally {
      this.usedAt = performance.now();
      if (--this.running === 0) this.drained?.();
    }
  }

  isIdleFor(ms: number): boolean {
    return this.running === 0 && performance.now() - this.usedAt >= ms;
  }

  async close(atOnce: boolean): Promise<void> {
    if (!atOnce && this.running > 0) await new Promise<void>((resolve) => (this.drained = resolve));
    await this.client.close();
    await this.opened.guard.close();
  }

  /** A built-in app reports a dead sign-in as any other error result, so the token has to say which it was. */
  private async requireSignIn(): Promise<void> {
    await this.opened.credentials?.refreshAhead(0).catch((error: unknown) => {
      const problem = asConnectionError(error, 'sign-in', this.client.redact);
      if (problem.code === 'sign_in_required') throw problem;
    });
  }
}
