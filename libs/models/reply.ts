import { createParser } from 'eventsource-parser';
import { invalid, type RoostError, unavailable } from '#errors';
import { parseJson } from '#mcp-client';
import { readLimited } from '#net';
import { EventBatch } from './event-batch.ts';
import type { Endpoint } from './model.ts';
import { failureOf, hideKey } from './model-failure.ts';
import type { Piece } from './piece.ts';
import { providerWithId } from './providers.ts';
import { ResponsesReader } from './responses-reader.ts';

const MAX_REPLY_BYTES = 64 * 2 ** 20;
/** Ways to end a reply that is not whole: OpenRouter's, then DeepSeek's. */
const FAILED_ENDINGS = new Set(['error', 'insufficient_system_resource', 'aborted']);

export function cutShort(): RoostError {
  return unavailable('model_cut_short', "The model's reply broke off before its end.", 'Try again.');
}

function notACompletion(): RoostError {
  return invalid(
    'model_not_compatible',
    "The model's address answered, but not as an OpenAI-compatible model does.",
    'Check the address, which usually ends in /v1.',
  );
}

function parsed(text: string): object {
  const value = parseJson(text);
  if (!value || typeof value !== 'object') throw notACompletion();
  return value;
}

/** Reads one answer of a provider, and keeps what metering needs, also if it breaks off. */
export class Reply {
  /** The provider took the request, or may have, so it may charge for it. */
  billable = false;
  /** The bot hung up by itself, before the provider could say what it used. */
  abandoned = false;
  usage: unknown;
  outputBytes = 0;
  calledTool = false;
  finished = false;
  private pieces = 0;
  private readonly responses: ResponsesReader | undefined;

  constructor(private readonly endpoint: Endpoint) {
    if (providerWithId(endpoint.provider).responsesApi) this.responses = new ResponsesReader();
  }

  async readWhole(body: AsyncIterable<Uint8Array>): Promise<string> {
    const sent = parsed((await readLimited(body, MAX_REPLY_BYTES)).toString());
    const piece = this.note(this.responses?.whole(sent) ?? sent);
    if (!piece.choices?.length) throw notACompletion();
    this.finished = true;
    return hideKey(JSON.stringify(piece), this.endpoint.key);
  }

  /** Passes on the events of each network read together, without the closing `[DONE]`. */
  async readStream(
    body: AsyncIterable<Uint8Array>,
    forward: (events: string) => Promise<unknown> | undefined,
  ): Promise<void> {
    const decoder = new TextDecoder();
    const batch = new EventBatch();
    let room = MAX_REPLY_BYTES;
    const parser = createParser({
      onEvent: ({ data }) => {
        if (data === '[DONE]') this.finished = true;
        else if (data) {
          const sent = parsed(data);
          const piece = this.note(this.responses?.event(sent) ?? sent);
          if (piece.choices) batch.add(piece);
        }
      },
    });
    for await (const chunk of body) {
      room -= chunk.length;
      if (room < 0) throw cutShort();
      parser.feed(decoder.decode(chunk, { stream: true }));
      const events = batch.take();
      if (events) await forward(hideKey(events, this.endpoint.key));
    }
    if (this.pieces === 0) throw notACompletion();
    if (!this.finished) throw cutShort();
  }

  private note(piece: Piece): Piece {
    this.pieces++;
    this.usage = piece.usage ?? piece.x_groq?.usage ?? this.usage;
    const choice = piece.choices?.[0];
    if (piece.error || FAILED_ENDINGS.has(choice?.finish_reason ?? '')) {
      const code = Number(piece.error?.code);
      throw failureOf(this.endpoint, code >= 400 && code < 600 ? code : 502, piece);
    }
    if (choice?.finish_reason) this.finished = true;
    const { content, reasoning, reasoning_content, tool_calls } = choice?.delta ?? choice?.message ?? {};
    const calls = tool_calls?.map((call) => call.function?.arguments) ?? [];
    this.calledTool ||= calls.length > 0;
    for (const output of [content, reasoning_content ?? reasoning, ...calls]) {
      if (typeof output === 'string') this.outputBytes += Buffer.byteLength(output);
    }
    return piece;
  }
}
