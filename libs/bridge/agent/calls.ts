import { z } from 'zod';
import { defineBotCall } from '#leases';

export const SeatRef = z.object({ id: z.uuid(), clientId: z.uuid(), clientName: z.string() });
export type SeatRef = z.infer<typeof SeatRef>;

export const ToolRequest = z.object({
  seat: SeatRef,
  callId: z.uuid(),
  name: z.string(),
  input: z.record(z.string(), z.unknown()),
  /** What the client's user said to `clarify`. Without it, the question goes to the inbox. */
  answer: z.string().optional(),
  maxOutput: z.number().optional(),
});
export type ToolRequest = z.infer<typeof ToolRequest>;

const Content = z.union([
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.enum(['image', 'audio']), mimeType: z.string(), data: z.string() }),
]);
export type Content = z.infer<typeof Content>;

const ToolReply = z.object({ content: z.array(Content), isError: z.boolean() });
export type ToolReply = z.infer<typeof ToolReply>;

const Listing = z.array(
  z.object({
    name: z.string(),
    description: z.string(),
    inputSchema: z.looseObject({ type: z.literal('object') }),
  }),
);
export type Listing = z.infer<typeof Listing>;

export const listTools = defineBotCall('mcp.tools', SeatRef, Listing);
export const runTool = defineBotCall('mcp.call', ToolRequest, ToolReply);
export const cancelTool = defineBotCall('mcp.cancel', z.uuid(), z.null());
/** Ends the sandboxes of clients that have lost their access. */
export const checkSeats = defineBotCall('mcp.check', z.null(), z.null());
