import { z } from 'zod';
import { conflict, notFound } from '#errors';
import { HermesPeer } from './peer.ts';
import type { AgentSettings } from './settings.ts';
import type { PermissionRequest } from './turn.ts';

export interface HermesTool {
  name: string;
  description: string;
  inputSchema: { type: 'object'; [keyword: string]: unknown };
}

export interface ToolResult {
  ok: boolean;
  /** The first 500,000 characters. */
  text: string;
  /** Of the whole text. */
  length: number;
  /** `data` is base64. */
  images: { mimeType: string; data: string }[];
  /** Speech or an image that the tool saved, as the bot spells its path: see `BotHome.relativePath`. */
  file: string | undefined;
}

export interface ToolQuestion {
  question: string;
  choices: string[];
}

/** Both may take as long as they need. A rejection denies, or leaves the question unanswered. */
export interface ToolHandlers {
  onPermission(request: PermissionRequest): Promise<'allow' | 'deny'>;
  onQuestion(question: ToolQuestion): Promise<string>;
  /** Interrupts the tool. A tool can ignore that, so follow it with `close()` after a while. */
  signal?: AbortSignal;
}

const MAX_OPEN_CALLS = 32;
/** Where each tool that makes a file names it. */
const FILE_FIELDS: Record<string, string> = { text_to_speech: 'file_path', image_generate: 'image' };

const Listing = z.array(
  z.object({
    name: z.string().regex(/^[\w-]{1,128}$/),
    description: z.string().default(''),
    parameters: z.looseObject({ type: z.literal('object') }),
  }),
);
const Result = z.object({
  ok: z.boolean(),
  text: z.string(),
  length: z.number(),
  images: z.array(z.string()),
});
const Origin = z.object({ call: z.number().nullable() });
const Permission = z.object({ command: z.string(), description: z.string() });
const Question = z.object({ question: z.string(), choices: z.array(z.string()) });

/** A caller can answer questions. Connections are not Hermes's own tools. */
export function withToolsOutsideTurns(settings: AgentSettings): AgentSettings {
  const { toolsets, routedTools, schedulesEndpoint: cronjob } = settings;
  return {
    ...settings,
    toolsets: [...toolsets, 'clarify', ...(cronjob ? ['cronjob'] : [])],
    routedTools: { ...routedTools, ...(cronjob && { cronjob }) },
    mcpServers: [],
    env: { ...settings.env, ROOST_SERVE: 'tools' },
  };
}

/** Hermes's tools without a model. The shell, processes, the browser and to-dos last from call to call. */
export class HermesTools extends HermesPeer {
  tools: readonly HermesTool[] = [];
  readonly #calls = new Map<number, ToolHandlers>();
  #lastCall = 0;

  async open(): Promise<void> {
    const listed = Listing.parse(await this.request('tools/list', {}));
    this.tools = listed.map(({ parameters, ...tool }) => ({ ...tool, inputSchema: parameters }));
  }

  /** A tool's own failure is a result that is not `ok`. */
  async call(name: string, input: Record<string, unknown>, handlers: ToolHandlers): Promise<ToolResult> {
    if (!this.tools.some((tool) => tool.name === name)) throw notFound('tool');
    if (this.#calls.size >= MAX_OPEN_CALLS) {
      throw conflict(
        'too_many_calls',
        `At most ${MAX_OPEN_CALLS} tools can run at once.`,
        'Wait for one to end.',
      );
    }
    handlers.signal?.throwIfAborted();
    const call = ++this.#lastCall;
    const cancel = (): void => this.notify('tools/cancel', { call });
    this.#calls.set(call, handlers);
    handlers.signal?.addEventListener('abort', cancel);
    try {
      const result = Result.parse(await this.request('tools/call', { call, name, input }));
      const file = result.ok ? fileOf(name, result.text) : undefined;
      return { ...result, images: result.images.flatMap(imageOf), file };
    } finally {
      handlers.signal?.removeEventListener('abort', cancel);
      this.#calls.delete(call);
    }
  }

  protected async asked(method: string, params: unknown): Promise<object | undefined> {
    // A sub-agent's thread does not know its call, so its question goes to the oldest one that is open.
    const handlers = this.#calls.get(Origin.parse(params).call ?? Math.min(...this.#calls.keys()));
    if (!handlers || handlers.signal?.aborted) return undefined;
    if (method === 'question') return { text: await handlers.onQuestion(Question.parse(params)) };
    const verdict = await handlers.onPermission(Permission.parse(params));
    return { allowed: verdict === 'allow' && !handlers.signal?.aborted };
  }
}

function imageOf(url: string): ToolResult['images'] {
  const [prefix, mimeType] = /^data:(image\/[\w.+-]+);base64,/.exec(url) ?? [];
  return prefix && mimeType ? [{ mimeType, data: url.slice(prefix.length) }] : [];
}

function fileOf(tool: string, text: string): string | undefined {
  const field = FILE_FIELDS[tool];
  if (!field) return undefined;
  try {
    return z.string().parse((JSON.parse(text) as Record<string, unknown>)[field]);
  } catch {
    return undefined;
  }
}
