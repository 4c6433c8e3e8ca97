import { Injectable } from '@nestjs/common';
import type { ConnectionInfo } from '#connections';
import type { Policy, ToolPolicy } from '#contracts/policies';
import type { McpTool } from '#mcp-client';
import { extensionPoint, Extensions } from '#platform';

/** What Roost itself knows of a built-in app's tools. No server can claim any of it. API and worker. */
export interface ToolFactSource {
  isReversible(connection: ConnectionInfo, tool: string): boolean;
  namesRecipients(connection: ConnectionInfo, tool: string): boolean;
  /** The call's recipients whom the account has never written to, or undefined if that cannot be told. Worker only. */
  strangersIn?(
    connection: ConnectionInfo,
    tool: string,
    input: Record<string, unknown>,
  ): Promise<string[] | undefined>;
}

export const toolFactSources = extensionPoint<ToolFactSource>();

@Injectable()
export class ToolFacts {
  constructor(private readonly extensions: Extensions) {}

  effectOf(connection: ConnectionInfo, tool: McpTool): ToolPolicy['effect'] {
    if (tool.readOnly) return 'read';
    return this.sources.some((source) => source.isReversible(connection, tool.name)) ? 'reversible' : 'write';
  }

  defaultFor(connection: ConnectionInfo, tool: McpTool): Policy {
    return connection.trusted || this.effectOf(connection, tool) !== 'write' ? 'allow' : 'ask';
  }

  namesRecipients(connection: ConnectionInfo, tool: string): boolean {
    return this.sources.some((source) => source.namesRecipients(connection, tool));
  }

  /** A failed look-up counts as not knowing. */
  async strangersIn(
    connection: ConnectionInfo,
    tool: string,
    input: Record<string, unknown>,
  ): Promise<string[] | undefined> {
    const source = this.sources.find(
      (each) => each.strangersIn !== undefined && each.namesRecipients(connection, tool),
    );
    return source?.strangersIn?.(connection, tool, input).catch(() => undefined);
  }

  private get sources(): readonly ToolFactSource[] {
    return this.extensions.of(toolFactSources);
  }
}
