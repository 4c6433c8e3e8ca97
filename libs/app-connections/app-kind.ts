import type { CallToolResult } from '@modelcontextprotocol/client';
import type { z } from 'zod';
import { type App, type AppId, ERROR_CODE_KEY } from '#apps';
import type { ConnectionKind, KindContext } from '#connections';
import type { InProcessServer } from '#mcp-client';

/** A built-in app as a kind of connection. */
export abstract class AppKind<Settings = unknown> implements ConnectionKind<Settings> {
  abstract readonly name: AppId;
  abstract readonly settings: z.ZodType<Settings>;
  abstract describe(settings: Settings): { address: string; secrets?: string[] };
  abstract open(context: KindContext<Settings>): App | Promise<App>;
  /** The settings with another password or key, if they hold exactly one. */
  withKey?(settings: Settings, key: string): Settings | undefined;

  async serve(context: KindContext<Settings>): Promise<InProcessServer> {
    return (await this.open(context)).createServer();
  }

  errorCodeOf(result: CallToolResult): string | undefined {
    return result['_meta']?.[ERROR_CODE_KEY] as string | undefined;
  }
}
