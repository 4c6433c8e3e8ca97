import type { CallToolResult, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { invalid, notFound } from '#errors';
import { findRoostError } from '#net';
import { errorResult } from './results.ts';

/** `reversible` writes reach nobody else and can be taken back; `destructive` ones can lose data. */
export type Effect = 'read' | 'reversible' | 'write' | 'destructive';

export interface ToolFacts {
  effect: Effect;
  /** In words, for tools that send or invite. `App.recipientsOf` gives the addresses for one call. */
  recipients?: string;
}

export interface AppTool<Context, Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  effect: Effect;
  input: Input;
  recipients?: { who: string; list(args: z.output<Input>, context: Context): string[] | Promise<string[]> };
  run(args: z.output<Input>, context: Context): Promise<CallToolResult>;
}

export interface App {
  /** Only those that the account's permissions allow. */
  toolNames: string[];
  /** A new server for each session. */
  createServer(): Promise<McpServer>;
  /** Everyone whom this call would reach, in lower case. Undefined for a tool that neither sends nor invites. */
  recipientsOf(tool: string, args: unknown): Promise<string[] | undefined>;
}

/** Lends a context for one piece of work, and cleans up after it. */
export type Session<Context> = <T>(
  work: (context: Context) => Promise<T>,
  cancel?: AbortSignal,
) => Promise<T>;

const CALL_MS = 120_000;

export function callDeadline(cancel?: AbortSignal): AbortSignal {
  return AbortSignal.any([AbortSignal.timeout(CALL_MS), ...(cancel ? [cancel] : [])]);
}

/** Fixes the context's type, and infers each tool's arguments from its schema. */
export function toolsOn<Context>(): <Input extends z.ZodObject>(
  tool: AppTool<Context, Input>,
) => AppTool<Context> {
  return (tool) => tool;
}

export function factsOf<Context>(tools: AppTool<Context>[]): Record<string, ToolFacts> {
  return Object.fromEntries(
    tools.map(({ name, effect, recipients }) => [
      name,
      { effect, ...(recipients && { recipients: recipients.who }) },
    ]),
  );
}

export function createApp<Context>(name: string, tools: AppTool<Context>[], session: Session<Context>): App {
  return {
    toolNames: tools.map((tool) => tool.name),

    async createServer() {
      const { McpServer } = await import('@modelcontextprotocol/server');
      const server = new McpServer({ name, version: '1' }, { capabilities: { tools: {} } });
      for (const tool of tools) {
        const annotations = {
          readOnlyHint: tool.effect === 'read',
          destructiveHint: tool.effect === 'destructive',
        };
        server.registerTool(
          tool.name,
          { description: tool.description, inputSchema: tool.input, annotations },
          async (args, request) => {
            try {
              return await session((context) => tool.run(args, context), request.mcpReq.signal);
            } catch (error) {
              const known = findRoostError(error);
              if (known) return errorResult(known);
              throw error;
            }
          },
        );
      }
      return server;
    },

    async recipientsOf(toolName, args) {
      const tool = tools.find((candidate) => candidate.name === toolName);
      if (!tool) throw notFound('tool');
      const { recipients } = tool;
      if (!recipients) return undefined;
      const parsed = tool.input.safeParse(args);
      if (!parsed.success)
        throw invalid('invalid_arguments', z.prettifyError(parsed.error), 'Correct the arguments.');
      const addresses = await session(async (context) => recipients.list(parsed.data, context));
      return [...new Set(addresses.map((address) => address.toLowerCase()))];
    },
  };
}
