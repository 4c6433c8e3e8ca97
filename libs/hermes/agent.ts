import { z } from 'zod';
import { conflict, messageOf, type RoostError, tooLarge, unavailable } from '#errors';
import { AcpConnection } from './acp-connection.ts';
import type { HermesLog, HermesProcess } from './hermes-process.ts';
import { SANDBOX_WORK_DIR } from './layout.ts';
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

const NewSession = z.object({ sessionId: z.string().regex(/^[\w.:-]{1,200}$/) });
const PromptReply = z.object({
  stopReason: z.enum(['end_turn', 'cancelled', 'max_tokens', 'max_turn_requests', 'refusal']),
  _meta: z.object({ failure: z.string().optional() }).nullish(),
});
const Background = z.object({ busy: z.boolean() });

/** One conversation's Hermes, awake in its sandbox. */
export class HermesAgent {
  sessionId = '';
  /** Whether Hermes still had the session that was asked for. */
  resumed = false;
  readonly startedBy: 'fork' | 'cold';
  /** Resolves, and never rejects, once no process of the sandbox is left. */
  readonly exited: Promise<void>;
  readonly #process: HermesProcess;
  readonly #acp: AcpConnection;
  readonly #onDeath = new Set<(error: RoostError) => void>();
  #death: RoostError | undefined;
  #turn: Turn | undefined;
  #reviewing = false;
  #closing = false;

  constructor(process: HermesProcess, log: HermesLog, cleanUp: () => Promise<void>) {
    this.#process = process;
    this.startedBy = process.startedBy;
    this.#acp = new AcpConnection(process.stdin, process.stdout, {
      notification: (method, params) => {
        // Before the first prompt there is no turn, so a loaded session's replay goes nowhere.
        if (method === 'session/update') this.#turn?.update(params);
        if (method === '_roost/background') this.#reviewing = Background.parse(params).busy;
      },
      request: async (method, params) =>
        method === 'session/request_permission' ? this.#turn?.permission(params) : undefined,
    });
    this.exited = this.#acp.closed.then(async (fault) => {
      process.sandbox.kill();
      await process.sandbox.exited;
      process.stdin.destroy();
      process.stdout.destroy();
      await cleanUp().catch((error: unknown) => log.warn({ err: error }, 'A sandbox left files behind'));
      if (!this.#closing) log.debug({ err: fault }, 'Hermes ended by itself');
      this.#death = unavailable(
        'agent_died',
        `The bot's process ended${fault ? `: ${messageOf(fault).slice(0, 200)}` : ' unexpectedly.'}`,
        'Send the message again.',
        // Once a session is open, Hermes logs the customer's words, which must stay out of the operator's log.
        this.sessionId ? undefined : new Error(process.lastWords()),
      );
      for (const reject of this.#onDeath) reject(this.#death);
    });
  }

  async open(sessionId: string | undefined): Promise<void> {
    await this.#request('initialize', { protocolVersion: 1, clientCapabilities: {} });
    const place = { cwd: SANDBOX_WORK_DIR, mcpServers: [] };
    if (sessionId) {
      // Hermes answers an unknown id with an empty result.
      const loaded = await this.#request('session/load', { ...place, sessionId });
      this.resumed = Object.keys(loaded ?? {}).length > 0;
    }
    this.sessionId =
      sessionId && this.resumed
        ? sessionId
        : NewSession.parse(await this.#request('session/new', place)).sessionId;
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
        await this.#request('session/prompt', { sessionId: this.sessionId, prompt }),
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
    this.#acp.notify('session/cancel', { sessionId: this.sessionId });
    this.#turn.stopAsking();
  }

  /** Whether a memory review or a process that the bot started is still running. */
  hasBackgroundWork(): boolean {
    if (this.#death) return false;
    // The first process and Hermes, and beside a forked Hermes the shell that holds its sandbox open.
    const resident = this.startedBy === 'fork' ? 3 : 2;
    return (
      this.#reviewing ||
      this.#process.sandbox.processes().filter(({ name }) => name !== 'socat').length > resident
    );
  }

  pids(): number[] {
    return this.#process.sandbox.pids();
  }

  close(): Promise<void> {
    this.#closing = true;
    this.#process.sandbox.kill();
    return this.exited;
  }

  async #request(method: string, params: object): Promise<unknown> {
    if (this.#death) throw this.#death;
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    this.#onDeath.add(reject);
    this.#acp.request(method, params).then(resolve, (error: unknown) => {
      reject(
        unavailable('agent_failed', `Hermes refused ${method}: ${messageOf(error)}`, 'Try again.', error),
      );
    });
    return promise.finally(() => this.#onDeath.delete(reject));
  }
}
