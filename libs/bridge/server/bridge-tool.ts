import type { CallToolResult, Tool } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { MCP_SCOPES, type McpScope } from '#contracts/bridge';
import { forbidden, invalid, type RoostError } from '#errors';
import type { Seat } from '../clients/seats.ts';

export interface ToolCall {
  seat: Seat;
  signal: AbortSignal;
  /** The same for a request that is sent again in one session. The stateless protocol has none. */
  requestKey: string | undefined;
  /** A lower cap on a result than the operator's, if the client set one. */
  maxOutput: number | undefined;
  progress(message: string): void;
}

/** One of Roost's own tools. Its result goes out as JSON text. */
export interface BridgeTool {
  listing: Tool;
  run(input: unknown, call: ToolCall): Promise<object>;
}

interface Definition<Shape extends z.ZodRawShape> {
  name: string;
  description: string;
  /** Any one of these will do. */
  scopes: [McpScope, ...McpScope[]];
  writes?: true;
  input: Shape;
  run(input: z.output<z.ZodObject<Shape>>, call: ToolCall): Promise<object>;
}

const FLAGS: Record<McpScope, string> = {
  'messages:read': '--tools messaging',
  'messages:send': '--channel TARGET',
  approvals: '--approvals',
  tasks: '--tasks',
  tools: '--tools agent',
};
const MAX_LIMIT = 200;
const MAX_WAIT_MS = 300_000;

export const optionalText = (description: string): z.ZodDefault<z.ZodNullable<z.ZodString>> =>
  z.string().max(1000).nullable().default(null).describe(description);

export const integer = (fallback: number, description: string): z.ZodType<number> =>
  z.coerce.number().int().default(fallback).describe(description);

export const clampLimit = (limit: number): number => Math.min(Math.max(limit, 1), MAX_LIMIT);
export const clampWait = (milliseconds: number): number => Math.min(Math.max(milliseconds, 0), MAX_WAIT_MS);

export function defineTool<Shape extends z.ZodRawShape>(definition: Definition<Shape>): BridgeTool {
  const { name, description, scopes, writes } = definition;
  const schema = z.object(definition.input);
  return {
    listing: {
      name,
      description,
      inputSchema: asHermesWritesIt(schema),
      annotations: { readOnlyHint: !writes },
    },
    async run(input, call) {
      if (!scopes.some((scope) => call.seat.access.scopes.includes(scope)))
        throw notGranted(call.seat, scopes[0]);
      const { data, error } = schema.safeParse(input);
      if (error) throw invalid('invalid_arguments', z.prettifyError(error), 'Correct the arguments.');
      return definition.run(data, call);
    },
  };
}

/** With types and defaults alone. Limits are in the descriptions and the errors. */
function asHermesWritesIt(schema: z.ZodObject): Tool['inputSchema'] {
  const { properties = {}, required } = z.toJSONSchema(schema, { io: 'input' });
  const plain = Object.entries(properties as Record<string, z.core.JSONSchema.JSONSchema>).map(
    ([name, { type, default: fallback, description }]) => [
      name,
      {
        ...(fallback === null ? { anyOf: [{ type: 'string' }, { type: 'null' }] } : { type }),
        ...(fallback !== undefined && { default: fallback }),
        description,
      },
    ],
  );
  return {
    type: 'object',
    properties: Object.fromEntries(plain) as Tool['inputSchema']['properties'],
    ...(required && { required }),
  };
}

export function notGranted({ kind }: Seat, scope: McpScope): RoostError {
  const { title } = MCP_SCOPES[scope];
  const fixes: Record<string, string> = {
    terminal: `To grant it, the bot's owner starts \`roost mcp serve\` with ${FLAGS[scope]}.`,
    token: `To grant it, the bot's owner makes a token with "${title}" on its MCP tab.`,
    oauth: `To grant it, the bot's owner signs this client in again and ticks "${title}".`,
  };
  return forbidden('not_granted', `This client lacks the scope ${scope}.`, fixes[kind] ?? '');
}

export function jsonResult(value: object): CallToolResult {
  return {
    content: [{ type: 'text', text: JSON.stringify(value) }],
    ...('error' in value && { isError: true }),
  };
}
