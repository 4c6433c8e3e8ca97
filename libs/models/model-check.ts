import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { type ListedModel, Prices } from '#contracts/models';
import { invalid, RoostError, unavailable } from '#errors';
import { prepareRequest } from './chat-request.ts';
import type { Endpoint, Model } from './model.ts';
import { hideKey } from './model-failure.ts';
import { ProviderClient } from './provider-client.ts';
import { DEMO, providerWithId } from './providers.ts';
import { cutShort, Reply } from './reply.ts';

const LIST_MS = 10_000;
// A local server may have to load the model first.
const CHECK_SECONDS = 90;

const PROBE = {
  stream: true,
  messages: [
    { role: 'user', content: 'Call the tool report_ready with ready set to true. Write nothing else.' },
  ],
  tools: [
    {
      type: 'function',
      function: {
        name: 'report_ready',
        description: 'Reports that the model can call tools.',
        parameters: { type: 'object', properties: { ready: { type: 'boolean' } }, required: ['ready'] },
      },
    },
  ],
};

const Length = z.int32().positive().optional().catch(undefined);
const PerMillion = z.coerce.number().transform((perToken) => Number((perToken * 1e6).toFixed(6)));

/** Each provider has its own name for the context's length. Prices are in OpenRouter's form. */
const Listing = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      context_length: Length,
      context_window: Length,
      max_context_length: Length,
      max_model_len: Length,
      max_input_tokens: Length,
      pricing: z
        .object({ prompt: PerMillion, completion: PerMillion, input_cache_read: PerMillion.optional() })
        .transform((price): Prices => ({
          input: price.prompt,
          output: price.completion,
          cachedInput: price.input_cache_read,
        }))
        .pipe(Prices)
        .optional()
        .catch(undefined),
    }),
  ),
});

/** Asks a provider what it has, and whether a model can do a bot's work. */
@Injectable()
export class ModelCheck {
  constructor(private readonly client: ProviderClient) {}

  async list(endpoint: Endpoint): Promise<ListedModel[]> {
    if (endpoint.provider === DEMO) return [];
    const listing = Listing.safeParse(await this.client.listModels(endpoint, AbortSignal.timeout(LIST_MS)));
    return (listing.data?.data ?? []).map((entry) => ({
      name: hideKey(entry.id, endpoint.key),
      contextLength:
        entry.context_length ??
        entry.context_window ??
        entry.max_context_length ??
        entry.max_model_len ??
        entry.max_input_tokens,
      prices: entry.pricing,
    }));
  }

  /** One streamed tool call, prepared exactly as a bot's would be. */
  async verify(model: Model): Promise<void> {
    if (model.provider === DEMO) return;
    const signal = AbortSignal.timeout(CHECK_SECONDS * 1000);
    const reply = new Reply(model);
    try {
      await reply.readStream(
        await this.client.complete(model, prepareRequest(model, PROBE), signal),
        () => undefined,
      );
    } catch (error) {
      if (!signal.aborted) throw error instanceof RoostError ? error : cutShort();
      throw unavailable(
        'model_too_slow',
        `${model.name} did not answer in ${CHECK_SECONDS} seconds.`,
        'If it was still loading, try again.',
      );
    }
    if (reply.calledTool) return;
    const { kind, hint = '' } = providerWithId(model.provider);
    throw invalid(
      'model_lacks_tools',
      `${model.name} answered, but did not call the tool that it was asked to call.`,
      `Choose a model that supports tool calls. ${kind === 'local' ? hint : ''}`.trim(),
    );
  }
}
