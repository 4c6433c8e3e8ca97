import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { invalid, notFound } from '#errors';
import { Extends, extensionPoint, Extensions, Log } from '#platform';
import type { Caller } from './caller.ts';
import { explainToBot } from './helper.ts';
import {
  errorResult,
  type McpEndpoint,
  type McpEndpointSource,
  mcpEndpointSources,
  textResult,
} from './mcp-route.ts';
import { ToolRow } from './tool-row.ts';

/** The endpoint of Roost's own tools. No connection can have this name. */
export const ROOST_TOOLS = 'roost';

/** A tool that every bot has, as `mcp__roost__<name>`. */
export interface RoostTool<Input = unknown> {
  readonly name: string;
  readonly description: string;
  readonly input: z.ZodType<Input>;
  call(caller: Caller, input: Input, signal: AbortSignal): Promise<string>;
}

export const roostTools = extensionPoint<RoostTool>();

@Extends(mcpEndpointSources)
export class RoostToolEndpoint implements McpEndpointSource, McpEndpoint {
  private listed: Tool[] | undefined;

  constructor(
    private readonly extensions: Extensions,
    private readonly log: Log,
  ) {}

  find(_: Caller, name: string): Promise<McpEndpoint | undefined> {
    return Promise.resolve(name === ROOST_TOOLS ? this : undefined);
  }

  listTools(): Promise<Tool[]> {
    this.listed ??= this.extensions.of(roostTools).map(({ name, description, input }) => {
      const { $schema: _, ...inputSchema } = z.toJSONSchema(input, { io: 'input' });
      return { name, description, inputSchema: inputSchema as Tool['inputSchema'] };
    });
    return Promise.resolve(this.listed);
  }

  async callTool(caller: Caller, name: string, input: unknown, signal: AbortSignal): Promise<CallToolResult> {
    const tool = this.extensions.of(roostTools).find((candidate) => candidate.name === name);
    if (!tool) throw notFound('tool');
    const row = new ToolRow(caller.run, { name, input });
    const result = await callWith(tool, caller, input, signal).then(textResult, (error: unknown) =>
      errorResult(explainToBot(error, caller, this.log)),
    );
    row.finish(result);
    return result;
  }
}

async function callWith(
  tool: RoostTool,
  caller: Caller,
  input: unknown,
  signal: AbortSignal,
): Promise<string> {
  const parsed = tool.input.safeParse(input);
  if (!parsed.success)
    throw invalid('invalid_arguments', z.prettifyError(parsed.error), 'Correct the arguments.');
  return tool.call(caller, parsed.data, signal);
}
