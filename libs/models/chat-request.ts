import { z } from 'zod';
import { invalid } from '#errors';
import { defuse } from '#hermes';
import type { Model } from './model.ts';
import { providerWithId } from './providers.ts';
import { toResponsesRequest } from './responses-request.ts';

// An allow-list: whatever is not named here is dropped, be it `n`, a paid search or a list of other models.

const ContentPart = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({
    type: z.literal('image_url'),
    // The provider would fetch any other address, past the bot's network rules.
    image_url: z.object({
      url: z.string().startsWith('data:image/', 'Send an image as data, not as an address.'),
    }),
  }),
]);

const Message = z
  .object({
    role: z.enum(['system', 'developer', 'user', 'assistant', 'tool']),
    content: z.union([z.string(), z.array(ContentPart)]).nullish(),
    name: z.string().optional(),
    tool_call_id: z.string().optional(),
    tool_calls: z.array(z.record(z.string(), z.unknown())).nullish(),
    // Some providers want their model's reasoning back with the next step.
    reasoning_content: z.string().nullish(),
    reasoning_details: z.array(z.unknown()).nullish(),
  })
  .transform((message) =>
    message.role === 'tool' ? { ...message, content: defused(message.content) } : message,
  );

type Content = string | z.infer<typeof ContentPart>[] | null | undefined;

/** Pages in the browser, downloads and files reach the model without passing any other part of the helper. */
function defused(content: Content): Content {
  if (typeof content === 'string') return defuse(content);
  return content?.map((part) => (part.type === 'text' ? { ...part, text: defuse(part.text) } : part));
}

const FunctionTool = z.object({
  type: z.literal('function'),
  function: z.object({
    name: z.string(),
    description: z.string().optional(),
    parameters: z.unknown().optional(),
  }),
});

const ChatRequest = z.object({
  messages: z.array(Message).min(1),
  tools: z.array(FunctionTool).nullish(),
  tool_choice: z.union([z.enum(['auto', 'none', 'required']), FunctionTool]).nullish(),
  response_format: z.object({ type: z.string(), json_schema: z.unknown().optional() }).nullish(),
  temperature: z.number().nullish(),
  top_p: z.number().nullish(),
  stop: z.union([z.string(), z.array(z.string())]).nullish(),
  stream: z.boolean().nullish(),
  max_tokens: z.number().int().positive().nullish(),
  max_completion_tokens: z.number().int().positive().nullish(),
});
export type ChatRequest = z.infer<typeof ChatRequest>;

/** A request as it goes to the provider. */
export interface Outgoing {
  request: ChatRequest;
  path: string;
  body: Buffer;
  maxOutputTokens: number;
  /** What the prompt probably counts, and the most that it can. */
  inputTokens: { likely: number; most: number };
}

export const BYTES_PER_TOKEN = 4;
const IMAGE_TOKENS = { likely: 1500, most: 6000 };
// What a provider's chat template may add around the messages.
const TEMPLATE_TOKENS = 500;

/** The same input always gives the same bytes, which providers' prompt caches depend on. */
export function prepareRequest(model: Model, asked: unknown): Outgoing {
  const parsed = ChatRequest.safeParse(asked);
  if (!parsed.success) {
    const problem = z.prettifyError({ issues: parsed.error.issues.slice(0, 1) });
    throw invalid(
      'invalid_model_request',
      `Roost cannot pass this request to the model: ${problem}`,
      'Send text, inline images and function tools only.',
    );
  }
  const request = parsed.data;
  const most = request.max_completion_tokens ?? request.max_tokens ?? Infinity;
  const maxOutputTokens = Math.min(most, model.maxOutputTokens);
  const { responsesApi } = providerWithId(model.provider);
  const fields = (responsesApi ? toResponsesRequest : toCompletionRequest)(model, request, maxOutputTokens);
  const body = Buffer.from(JSON.stringify(fields));
  const path = responsesApi ? '/responses' : '/chat/completions';
  return { request, path, body, maxOutputTokens, inputTokens: countInput(request, body.length) };
}

function toCompletionRequest(model: Model, request: ChatRequest, maxOutputTokens: number): object {
  const { limitParameter = 'max_tokens', omit = [] } = providerWithId(model.provider);
  const accepted = (fields: object): object =>
    Object.fromEntries(Object.entries(fields).filter(([name]) => !omit.includes(name)));
  const fields = Object.entries({
    model: model.name,
    ...request,
    messages: request.messages.map(accepted),
    max_tokens: null,
    max_completion_tokens: null,
    [limitParameter]: maxOutputTokens,
    stream_options: request.stream ? { include_usage: true } : null,
  }).filter(([, value]) => value !== null);
  return accepted(Object.fromEntries(fields));
}

/** No tokeniser makes more than one token of a byte. */
function countInput({ messages }: ChatRequest, bytes: number): Outgoing['inputTokens'] {
  const images = messages
    .flatMap(({ content }) => (Array.isArray(content) ? content : []))
    .filter((part) => part.type === 'image_url');
  const textBytes = images.reduce((rest, image) => rest - image.image_url.url.length, bytes);
  return {
    likely: Math.ceil(textBytes / BYTES_PER_TOKEN) + images.length * IMAGE_TOKENS.likely,
    most: textBytes + TEMPLATE_TOKENS + images.length * IMAGE_TOKENS.most,
  };
}
