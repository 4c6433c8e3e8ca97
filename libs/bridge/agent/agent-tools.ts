import { randomUUID } from 'node:crypto';
import {
  type CallToolResult,
  ProtocolError,
  ProtocolErrorCode,
  type Tool,
} from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import { RoostError } from '#errors';
import { BotLink } from '#leases';
import { Log } from '#platform';
import type { Seat } from '../clients/seats.ts';
import type { ToolCall } from '../server/bridge-tool.ts';
import { cancelTool, listTools, runTool, SeatRef } from './calls.ts';

const MAX_CALL_MS = 3600_000;

/** The API's end of the bot's built-in tools, which run in the client's sandbox on the bot's worker. */
@Injectable()
export class AgentTools {
  constructor(
    private readonly link: BotLink,
    private readonly log: Log,
  ) {}

  list(seat: Seat): Promise<Tool[]> {
    return this.link.call(seat, listTools, SeatRef.parse(seat));
  }

  async call(
    name: string,
    input: Record<string, unknown>,
    call: ToolCall,
    answer?: string,
  ): Promise<CallToolResult> {
    const { seat, signal, maxOutput } = call;
    const callId = randomUUID();
    const cancel = (): void =>
      this.log.background('cancelling a tool', this.link.callIfHeld(seat, cancelTool, callId));
    signal.throwIfAborted();
    signal.addEventListener('abort', cancel);
    try {
      const request = { seat: SeatRef.parse(seat), callId, name, input, answer, maxOutput };
      return await this.link.call(seat, runTool, request, MAX_CALL_MS);
    } catch (error) {
      if (error instanceof RoostError && error.code === 'not_found')
        throw new ProtocolError(
          ProtocolErrorCode.InvalidParams,
          `This bot has no tool ${name.slice(0, 128)}, or has it off.`,
        );
      if (!(error instanceof RoostError) || error.code !== 'worker_unreachable') throw error;
      cancel();
      throw new RoostError({
        kind: 'unavailable',
        code: 'outcome_unknown',
        message: "The bot's worker did not answer, so this call may or may not have run.",
        fix: 'Check before you repeat it.',
      });
    } finally {
      signal.removeEventListener('abort', cancel);
    }
  }
}
