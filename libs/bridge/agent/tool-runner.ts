import { Injectable } from '@nestjs/common';
import { lookup } from 'mime-types';
import { z } from 'zod';
import { Activity } from '#activity';
import { ApprovalDesk, whyRefused } from '#approvals';
import { RoostError } from '#errors';
import type { Caller } from '#helper';
import type { BotHome, ToolHandlers } from '#hermes';
import type { HeldBot } from '#leases';
import { Settings } from '#platform';
import type { OpenTools } from '#toolsets';
import { describeClient } from '../clients/seats.ts';
import { shorten } from '../messaging/messages.ts';
import type { Content, ToolReply, ToolRequest } from './calls.ts';
import { ClientSandboxes } from './client-sandboxes.ts';

const Output = z.object({
  HERMES_MCP_MAX_OUTPUT: z.coerce.number().int().min(1).max(500_000).default(200_000),
});
const MAX_MEDIA_BYTES = 7 * 2 ** 20;
const QUESTION_MS = 10 * 60_000;
/** A tool that ignores its cancellation for this long loses its sandbox. */
const STOP_MS = 15_000;

/** Runs one of the bot's tools for a client. Worker only. */
@Injectable()
export class ToolRunner {
  private readonly running = new Map<string, AbortController>();
  private readonly maxOutput: number;

  constructor(
    private readonly sandboxes: ClientSandboxes,
    private readonly desk: ApprovalDesk,
    private readonly activity: Activity,
    settings: Settings,
  ) {
    this.maxOutput = settings.read(Output).HERMES_MCP_MAX_OUTPUT;
  }

  async run(bot: HeldBot, request: ToolRequest): Promise<ToolReply> {
    const { seat, callId, name, input } = request;
    const stopper = new AbortController();
    this.running.set(callId, stopper);
    let outcome = 'failed';
    try {
      const reply = await this.sandboxes.use(bot, seat, (open) =>
        this.execute(open, request, stopper.signal),
      );
      if (!reply.isError) outcome = 'succeeded';
      return reply;
    } finally {
      this.running.delete(callId);
      const { workspaceId, botId } = bot;
      if (stopper.signal.aborted) outcome = 'cancelled';
      this.activity.note({
        workspaceId,
        botId,
        kind: 'tool',
        name,
        outcome,
        actor: describeClient(seat),
        detail: input,
      });
    }
  }

  cancel(callId: string): void {
    this.running.get(callId)?.abort();
  }

  private async execute(
    { tools, caller }: OpenTools,
    request: ToolRequest,
    signal: AbortSignal,
  ): Promise<ToolReply> {
    if (signal.aborted) return { content: [textOf('Cancelled.')], isError: true };
    const notes: string[] = [];
    let lastResort: NodeJS.Timeout | undefined;
    signal.addEventListener('abort', () => (lastResort = setTimeout(() => void tools.close(), STOP_MS)));
    const result = await tools
      .call(request.name, request.input, this.handlers(caller, request, signal, notes))
      .finally(() => clearTimeout(lastResort));
    const text = shorten(result.text, Math.min(this.maxOutput, request.maxOutput ?? Infinity), result.length);
    const images = result.images.map((image): Content => ({ type: 'image', ...image }));
    const media = result.file ? [await mediaOf(caller.home, result.file)] : [];
    return {
      content: [...notes.map(textOf), textOf(text), ...images, ...media],
      isError: !result.ok || notes.length > 0,
    };
  }

  /** A command goes to the owner's inbox even if the client could ask its user: a client never answers its own request. */
  private handlers(
    caller: Caller,
    { answer }: ToolRequest,
    signal: AbortSignal,
    notes: string[],
  ): ToolHandlers {
    return {
      signal,
      onPermission: async ({ command, description }) => {
        const subject = { kind: 'command', command, reason: description } as const;
        const decided = await this.desk.ask(
          caller,
          { title: 'run a risky command for an MCP client', subject },
          { signal },
        );
        if (decided?.status === 'allowed') return 'allow';
        notes.push(
          decided
            ? `Not run. ${whyRefused(decided)}`
            : "Not run yet: it waits for the owner's approval in Roost's inbox. Once they allow it, make exactly this call again.",
        );
        return 'deny';
      },
      onQuestion: async (question) => {
        if (answer !== undefined) return answer;
        const asked = {
          title: 'ask you something for an MCP client',
          subject: { kind: 'question', ...question },
          lifetimeMs: QUESTION_MS,
        } as const;
        const decided = await this.desk.ask(caller, asked, { signal, holdMs: QUESTION_MS });
        if (decided?.status === 'allowed') return decided.note ?? '';
        notes.push(
          decided ? whyRefused(decided) : "The owner has not answered this question in Roost's inbox.",
        );
        return '';
      },
    };
  }
}

function textOf(text: string): Content {
  return { type: 'text', text };
}

/** Speech or a picture that a tool saved. */
async function mediaOf(home: BotHome, spelled: string): Promise<Content> {
  const mimeType = lookup(spelled) || '';
  const type = (['image', 'audio'] as const).find((kind) => mimeType.startsWith(`${kind}/`));
  const path = home.relativePath(spelled);
  if (!type || !path) return textOf(`${spelled} is not attached: it is no image or audio in the bot's home.`);
  try {
    return { type, mimeType, data: (await home.root.read(path, MAX_MEDIA_BYTES)).toString('base64') };
  } catch (error) {
    return textOf(
      `${spelled} is not attached. ${error instanceof RoostError ? error.message : 'It could not be read.'}`,
    );
  }
}
