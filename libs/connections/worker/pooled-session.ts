import type { CallToolResult } from '@modelcontextprotocol/client';
import {
  type CallOptions,
  ConnectionError,
  type KeepText,
  McpConnection,
  type McpTool,
  resultText,
  type SavedTools,
  shapeResult,
} from '#mcp-client';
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
    this.client = new McpConnection(
      name,
      { ...entry, lazy: true },
      { ...ports, toolStore },
      { alias, elicitation },
    );
  }

  /** Loads the saved tools. The first call connects. */
  async start(): Promise<void> {
    if (this.saved) await this.client.start();
  }

  async call(
    connection: ConnectionInfo,
    tool: McpTool,
    input: Record<string, unknown>,
    options: SessionCallOptions,
  ): Promise<CallToolResult> {
    const { client } = this;
    this.running++;
    try {
      // A test, or another worker, may have stored a newer list than this session has seen.
      if (client.findTool(tool.name)?.fingerprint !== tool.fingerprint) await client.refresh();
      const result = await client.call(tool.name, input, options);
      const shaped = await shapeResult(result, { keep: options.keep, redact: client.redact });
      if (result.isError) throwIfMarked(shaped, this.opened.errorCodeOf?.(result));
      else if (connection.status !== 'connected') await this.report({ problem: null });
      return shaped;
    } catch (thrown) {
      const error = asksForSignIn(thrown, connection);
      const isServerDown =
        error instanceof ConnectionError && (client.state === 'failed' || error.stage === 'sign-in');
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
}

/** A built-in app reports every failure as a result, and two of them mean more than that. */
function throwIfMarked(result: CallToolResult, code: string | undefined): void {
  if (code !== 'sign_in_required' && code !== 'outcome_unknown') return;
  const told = { code, message: resultText(result), fix: '' };
  throw new ConnectionError(
    code === 'sign_in_required'
      ? { ...told, stage: 'sign-in' }
      : { ...told, stage: 'tools', outcome: 'unknown' },
  );
}

/** Some servers list their tools to anyone, and refuse only a call. */
function asksForSignIn(error: unknown, { auth }: ConnectionInfo): unknown {
  const isRefusal = error instanceof ConnectionError && error.status === 401 && auth === 'none';
  return isRefusal ? error.with({ code: 'sign_in_required', fix: 'Sign in, or give it a token.' }) : error;
}
