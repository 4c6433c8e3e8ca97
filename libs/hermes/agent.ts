import { z } from 'zod';
import { conflict, tooLarge, unavailable } from '#errors';
import { SANDBOX_WORK_DIR } from './layout.ts';
import { HermesPeer } from './peer.ts';
import { Turn, type TurnHandlers } from './turn.ts';

export interface PromptInput {
  text: string;
  /** `data` is base64. */
  images?: { mimeType: string; data: string }[];
}

export interface PromptResult {
  stopReason: 'end_turn' | 'cancelled' | 'max_tokens' | 'max_turn_requests' | 'refusal';
  /** Set if Hermes gave up on the turn, such as after a model error. It is never sent as a text event. */
  failure?: string;
}

/** Hermes drops the connection at a frame of 50 MiB. */
const MAX_PROMPT_BYTES = 48 * 1024 ** 2;

const PROTOCOL_VERSION = 1;

const Greeting = z.object({
  protocolVersion: z.number(),
  agentCapabilities: z.object({ loadSession: z.boolean().nullish() }).nullish(),
  _meta: z.object({ missing: z.array(z.string()).optional() }).nullish(),
});
const NewSession = z.object({ sessionId: z.string().regex(/^[\w.:-]{1,200}$/) });
const PromptReply = z.object({
  stopReason: z.enum(['end_turn', 'cancelled', 'max_tokens', 'max_turn_requests', 'refusal']),
  _meta: z.object({ failure: z.string().optional() }).nullish(),
});
const Background = z.object({ busy: z.boolean() });

/** One conversation's Hermes, awake in its sandbox. */
export class HermesAgent extends HermesPeer {
  sessionId = '';
  /** Whether Hermes still had the session that was asked for. */
  resumed = false;
  #turn: Turn | undefined;
  #reviewing = false;

  async open(sessionId: string | undefined): Promise<void> {
    const greeting = await this.request('initialize', {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: {},
    });
    const { protocolVersion, agentCapabilities, _meta: meta } = Greeting.parse(greeting);
    if (protocolVersion !== PROTOCOL_VERSION) {
      throw unavailable(
        'hermes_incompatible',
        `This Hermes speaks version ${protocolVersion} of the Agent Client Protocol, and Roost version ${PROTOCOL_VERSION}.`,
        'Ask the operator to unset ROOST_HERMES_COMMAND.',
      );
    }
    if (meta?.missing?.length) {
      throw unavailable(
        'tools_not_loaded',
        `The bot could not load the tools of ${meta.missing.join(', ').slice(0, 500)}, so it did not start.`,
        "Try again. If it fails again, ask the operator to look at the worker's log.",
      );
    }
    const place = { cwd: SANDBOX_WORK_DIR, mcpServers: [] };
    if (sessionId && agentCapabilities?.loadSession) {
      // The pinned Hermes answers an unknown id with an empty result, where ACP has an error.
      const loaded = await this.request('session/load', { ...place, sessionId }).catch((error: unknown) => {
        if (!this.alive) throw error;
      });
      this.resumed = Object.keys(loaded ?? {}).length > 0;
    }
    this.sessionId =
      sessionId && this.resumed
        ? sessionId
        : NewSession.parse(await this.request('session/new', place)).sessionId;
  }

  async prompt({ text, images = [] }: PromptInput, handlers: TurnHandlers): Promise<PromptResult> {
    if (this.#turn?.finished === false) {
      throw conflict('agent_busy', 'The bot is still answering.', 'Wait for it, or stop it first.');
    }
    const prompt = [
      // Hermes would take a leading slash for a command, and `/reset` wipes the context.
      { type: 'text', text: /^[\s\p{Cc}]*\//u.test(text) ? `[Message]\n${text}` : text },
      ...images.map(({ mimeType, data }) => ({ type: 'image', mimeType, data })),
    ];
    if (Buffer.byteLength(JSON.stringify(prompt)) > MAX_PROMPT_BYTES) {
      throw tooLarge(
        'prompt_too_large',
        'A message with its images is limited to 48 MiB.',
        'Send fewer images.',
      );
    }
    const turn = new Turn(handlers);
    this.#turn = turn;
    try {
      const reply = PromptReply.parse(
        await this.request('session/prompt', { sessionId: this.sessionId, prompt }),
      );
      const failure = reply._meta?.failure?.slice(0, 1000);
      return { stopReason: reply.stopReason, ...(failure ? { failure } : {}) };
    } finally {
      turn.finish();
    }
  }

  /** Asks Hermes to stop the turn. A bot can ignore that, so follow it with `close()` after a while. */
  cancel(): void {
    if (this.#turn?.finished !== false) return;
    this.notify('session/cancel', { sessionId: this.sessionId });
    this.#turn.stopAsking();
  }

  /** Whether a memory review or a process that the bot started is still running. */
  override hasBackgroundWork(): boolean {
    return (this.alive && this.#reviewing) || super.hasBackgroundWork();
  }

  protected override notified(method: string, params: unknown): void {
    // Before the first prompt there is no turn, so a loaded session's replay goes nowhere.
    if (method === 'session/update') this.#turn?.update(params);
    if (method === '_roost/background') this.#reviewing = Background.parse(params).busy;
  }

  protected async asked(method: string, params: unknown): Promise<object | undefined> {
    return method === 'session/request_permission' ? this.#turn?.permission(params) : undefined;
  }
}
