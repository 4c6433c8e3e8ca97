import type { IncomingMessage, ServerResponse } from 'node:http';
import { z } from 'zod';
import { invalid } from '#errors';
import { type Caller, type HelperRoute, helperRoutes, readJson, sendJson } from '#helper';
import { TOOL_PATHS } from '#hermes';
import { readLimited } from '#net';
import { Extends } from '#platform';
import { Meter } from '#usage';
import { ToolProviderClient } from './providers/provider-client.ts';
import { ProviderStore } from './providers/provider-store.ts';
import { requireToolset } from './switches.ts';

// Whatever else the bot sends is dropped: the model, the number of images and their quality decide the price.
const Speech = z.object({
  input: z.string().min(1).max(4096),
  response_format: z.enum(['mp3', 'opus', 'wav', 'flac']).default('mp3'),
  speed: z.number().min(0.25).max(4).optional(),
});
const Picture = z.object({
  prompt: z.string().min(1).max(32_000),
  size: z.enum(['1024x1024', '1536x1024', '1024x1536']).default('1024x1024'),
});
const Pictures = z.object({ data: z.array(z.object({ b64_json: z.string() })).min(1) });
const MAX_EDIT_BYTES = 25 * 2 ** 20;
const MAX_SOURCE_IMAGES = 16;

function parse<T>(schema: z.ZodType<T>, input: unknown): T {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  throw invalid('invalid_arguments', z.prettifyError(parsed.error), 'Correct the arguments.');
}

@Extends(helperRoutes)
export class SpeechRoute implements HelperRoute {
  readonly prefix = `${TOOL_PATHS.speech}/audio/speech`;

  constructor(
    private readonly providers: ProviderStore,
    private readonly client: ToolProviderClient,
    private readonly meter: Meter,
  ) {}

  async handle(caller: Caller, request: IncomingMessage, response: ServerResponse): Promise<void> {
    await requireToolset(caller.bot, 'speech');
    const speech = parse(Speech, await readJson(request, 1));
    const provider = await this.providers.require('speech');
    const body = { ...speech, model: provider.model, voice: provider.voice };
    const price = { label: 'Speech', dollars: (provider.dollars * speech.input.length) / 1000 };
    const audio = await this.meter.charge(caller, price, () =>
      this.client.bytes(provider, { path: '/audio/speech', body }),
    );
    response.writeHead(200, { 'content-type': 'application/octet-stream' }).end(audio);
  }
}

/** A call runs on when the bot hangs up, so that what the provider bills is always charged. */
@Extends(helperRoutes)
export class ImageRoute implements HelperRoute {
  readonly prefix = `${TOOL_PATHS.images}/images/`;

  constructor(
    private readonly providers: ProviderStore,
    private readonly client: ToolProviderClient,
    private readonly meter: Meter,
  ) {}

  async handle(caller: Caller, request: IncomingMessage, response: ServerResponse): Promise<void> {
    await requireToolset(caller.bot, 'images');
    const provider = await this.providers.require('images');
    const model = provider.model ?? '';
    // GPT image models always answer in base64 and refuse to be asked for it; the others default to a link.
    const fixed = {
      model,
      ...(model.includes('gpt-image') ? { quality: 'medium' } : { response_format: 'b64_json' }),
    };
    const call = request.url?.endsWith('/edits')
      ? { path: '/images/edits', body: await readEdit(request, fixed) }
      : { path: '/images/generations', body: { ...parse(Picture, await readJson(request, 1)), ...fixed } };
    const price = { label: 'Image', dollars: provider.dollars };
    sendJson(
      response,
      200,
      await this.meter.charge(caller, price, () => this.client.json(provider, call, Pictures)),
    );
  }
}

async function readEdit(request: IncomingMessage, fixed: Record<string, string>): Promise<FormData> {
  const headers = { 'content-type': request.headers['content-type'] ?? '' };
  const sent = await new Response(await readLimited(request, MAX_EDIT_BYTES), { headers })
    .formData()
    .catch(() => {
      throw invalid('invalid_form', 'The request is not a form.', 'Send multipart/form-data.');
    });
  const form = new FormData();
  for (const [name, value] of Object.entries({ ...parse(Picture, Object.fromEntries(sent)), ...fixed }))
    form.set(name, value);
  const images = [...sent].filter(([name]) => name === 'image' || name === 'image[]');
  for (const [name, image] of images.slice(0, MAX_SOURCE_IMAGES)) form.append(name, image);
  return form;
}
