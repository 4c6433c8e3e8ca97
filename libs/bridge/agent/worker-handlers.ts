import { type BotCallHandler, botCallHandlers, type HeldBot } from '#leases';
import { Extends } from '#platform';
import {
  cancelTool,
  checkSeats,
  type Listing,
  listTools,
  runTool,
  type SeatRef,
  type ToolReply,
  type ToolRequest,
} from './calls.ts';
import { ClientSandboxes } from './client-sandboxes.ts';
import { ToolRunner } from './tool-runner.ts';

@Extends(botCallHandlers)
export class ListToolsHandler implements BotCallHandler<SeatRef, Listing> {
  readonly call = listTools;

  constructor(private readonly sandboxes: ClientSandboxes) {}

  handle(bot: HeldBot, seat: SeatRef): Promise<Listing> {
    return this.sandboxes.use(bot, seat, ({ tools }) => Promise.resolve([...tools.tools]));
  }
}

@Extends(botCallHandlers)
export class RunToolHandler implements BotCallHandler<ToolRequest, ToolReply> {
  readonly call = runTool;

  constructor(private readonly runner: ToolRunner) {}

  handle(bot: HeldBot, request: ToolRequest): Promise<ToolReply> {
    return this.runner.run(bot, request);
  }
}

@Extends(botCallHandlers)
export class CancelToolHandler implements BotCallHandler<string, null> {
  readonly call = cancelTool;
  readonly evenIfBarred = true;

  constructor(private readonly runner: ToolRunner) {}

  handle(_: HeldBot, callId: string): Promise<null> {
    this.runner.cancel(callId);
    return Promise.resolve(null);
  }
}

@Extends(botCallHandlers)
export class CheckSeatsHandler implements BotCallHandler<null, null> {
  readonly call = checkSeats;
  readonly evenIfBarred = true;

  constructor(private readonly sandboxes: ClientSandboxes) {}

  async handle(bot: HeldBot): Promise<null> {
    await this.sandboxes.sweep(bot);
    return null;
  }
}
