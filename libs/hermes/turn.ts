import { z } from 'zod';

export type AgentEvent =
  | { type: 'text'; text: string }
  | { type: 'thought'; text: string }
  | { type: 'tool.started'; id: string; name: string; input: unknown }
  | { type: 'tool.finished'; id: string; ok: boolean; output: string }
  /** The turn ended before its result arrived, so it may or may not have taken effect. */
  | { type: 'tool.abandoned'; id: string }
  /** Only if `auxiliary.title_generation` was switched on in `settings.config`. It may follow the turn. */
  | { type: 'title'; title: string };

export interface PermissionRequest {
  command: string;
  /** Why Hermes finds the command dangerous. */
  description: string;
}

export interface TurnHandlers {
  onEvent(event: AgentEvent): void;
  /** May take as long as it needs. A rejection denies. */
  onPermission(request: PermissionRequest): Promise<'allow' | 'deny'>;
}

type Verdict = 'allow' | 'deny' | 'stopped';

/** In a turn that was cancelled, ACP wants no option chosen. Hermes takes that as a denial. */
const OPTION_KINDS: Partial<Record<Verdict, string>> = { allow: 'allow_once', deny: 'reject_once' };
const MAX_OPEN_TOOLS = 1000;
const MAX_OUTPUT_CHARACTERS = 100_000;

const Label = z.string().max(500);
const Text = z.object({ text: z.string() });
const Update = z.discriminatedUnion('sessionUpdate', [
  z.object({ sessionUpdate: z.enum(['agent_message_chunk', 'agent_thought_chunk']), content: Text }),
  z.object({
    sessionUpdate: z.literal('tool_call'),
    toolCallId: Label,
    title: z.string(),
    rawInput: z.unknown().optional(),
  }),
  z.object({
    sessionUpdate: z.literal('tool_call_update'),
    toolCallId: Label,
    status: z.enum(['completed', 'failed']),
    content: z.array(z.object({ content: Text.optional() })).nullish(),
  }),
  z.object({ sessionUpdate: z.literal('session_info_update'), title: Label }),
]);
const Notification = z.object({ update: Update });
const Permission = z.object({
  toolCall: z.object({
    kind: z.string().nullish(),
    rawInput: z.object({ command: z.string().optional(), description: z.string().optional() }).nullish(),
  }),
  options: z.array(z.object({ optionId: Label, kind: z.string() })),
});

/** Turns what Hermes says during one prompt into events, and sees to it that every tool is closed. */
export class Turn {
  readonly #handlers: TurnHandlers;
  readonly #openTools = new Set<string>();
  readonly #stopped = Promise.withResolvers<'stopped'>();
  #finished = false;

  constructor(handlers: TurnHandlers) {
    this.#handlers = handlers;
  }

  get finished(): boolean {
    return this.#finished;
  }

  update(params: unknown): void {
    const update = Notification.safeParse(params).data?.update;
    if (!update || (this.#finished && update.sessionUpdate !== 'session_info_update')) return;
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        return this.#handlers.onEvent({ type: 'text', text: update.content.text });
      case 'agent_thought_chunk':
        return this.#handlers.onEvent({ type: 'thought', text: update.content.text });
      case 'session_info_update':
        return this.#handlers.onEvent({ type: 'title', title: update.title });
      case 'tool_call':
        return this.#startTool(update.toolCallId, update.title.slice(0, 200), update.rawInput ?? {});
      case 'tool_call_update': {
        const output = (update.content ?? []).map(({ content }) => content?.text ?? '').join('\n');
        return this.#finishTool(update.toolCallId, update.status === 'completed', output);
      }
    }
  }

  async permission(params: unknown): Promise<object> {
    const { toolCall, options } = Permission.parse(params);
    const { command = '', description = '' } = toolCall.rawInput ?? {};
    // The sandbox has nothing writable but the bot's own files, so edits need no question.
    const verdict = toolCall.kind === 'edit' ? 'allow' : await this.#ask({ command, description });
    const option = options.find(({ kind }) => kind === OPTION_KINDS[verdict]);
    return {
      outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' },
    };
  }

  /** Denies whatever waits for permission, now and later. */
  stopAsking(): void {
    this.#stopped.resolve('stopped');
  }

  finish(): void {
    this.#finished = true;
    this.stopAsking();
    for (const id of this.#openTools) this.#handlers.onEvent({ type: 'tool.abandoned', id });
    this.#openTools.clear();
  }

  async #ask(request: PermissionRequest): Promise<Verdict> {
    if (this.#finished) return 'stopped';
    return Promise.race([this.#stopped.promise, this.#handlers.onPermission(request)]).catch(() => 'deny');
  }

  #startTool(id: string, name: string, input: unknown): void {
    if (this.#openTools.has(id)) return;
    if (this.#openTools.size >= MAX_OPEN_TOOLS) throw new Error('It started too many tools at once.');
    this.#openTools.add(id);
    this.#handlers.onEvent({ type: 'tool.started', id, name, input });
  }

  #finishTool(id: string, ok: boolean, output: string): void {
    if (!this.#openTools.delete(id)) return;
    this.#handlers.onEvent({ type: 'tool.finished', id, ok, output: output.slice(0, MAX_OUTPUT_CHARACTERS) });
  }
}
