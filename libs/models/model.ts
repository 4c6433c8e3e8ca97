import type { ModelDetails, ModelEndpoint, NewModel, Prices } from '#contracts/models';
import { invalid } from '#errors';
import { MIN_CONTEXT_LENGTH } from '#hermes';
import { DEMO, providerAt, providerWithId } from './providers.ts';

/** Where to send a request. It holds the key in the clear, so it is never logged or returned. */
export interface Endpoint {
  source: 'included' | 'own';
  provider: string;
  url: string;
  key: string;
}

export interface Model extends Endpoint {
  id: string;
  label: string;
  name: string;
  contextLength: number;
  maxOutputTokens: number;
  vision: boolean;
  prices: Prices | null;
  isDefault: boolean;
}

/** The id of the model that ROOST_MODEL names. */
export const SETTINGS_MODEL_ID = '00000000-0000-7000-8000-000000000001';

const DEFAULT_CONTEXT_LENGTH = 128_000;
const DEFAULT_MAX_OUTPUT_TOKENS = 8192;

export function toEndpoint(source: Endpoint['source'], given: ModelEndpoint): Endpoint {
  if (given.provider === DEMO) {
    if (source === 'included') return { source, provider: DEMO, url: '', key: '' };
    throw invalid('demo_is_included', 'Only the operator can offer the demo model.', 'Choose a provider.');
  }
  const url = baseUrl(given.url || providerWithId(given.provider).url);
  const provider = given.provider === 'custom' ? providerAt(url) : providerWithId(given.provider).id;
  return { source, provider, url, key: given.key ?? '' };
}

export function toModel(id: string, source: Endpoint['source'], given: NewModel): Model {
  const endpoint = toEndpoint(source, given);
  const demo = endpoint.provider === DEMO;
  const name = demo ? DEMO : given.name;
  if (!name)
    throw invalid('model_name_missing', 'The model has no name.', "Give the provider's name for it.");
  return {
    ...endpoint,
    id,
    name,
    label: given.label ?? (demo ? 'Demo (scripted)' : name),
    contextLength: requireContext(name, given.contextLength ?? DEFAULT_CONTEXT_LENGTH),
    maxOutputTokens:
      given.maxOutputTokens ?? providerWithId(endpoint.provider).maxOutputTokens ?? DEFAULT_MAX_OUTPUT_TOKENS,
    vision: given.vision ?? true,
    prices: given.prices ?? null,
    isDefault: false,
  };
}

export function requireContext(name: string, contextLength: number): number {
  if (contextLength >= MIN_CONTEXT_LENGTH) return contextLength;
  throw invalid(
    'model_context_too_small',
    `${name} has a context of ${contextLength.toLocaleString('en')} tokens, and Hermes needs at least ${MIN_CONTEXT_LENGTH.toLocaleString('en')}.`,
    'Choose a model with a larger context, or start your server with one.',
  );
}

export function detailsOf({ key, ...model }: Model): ModelDetails {
  return {
    ...model,
    host: model.source === 'own' ? new URL(model.url).host : null,
    demo: model.provider === DEMO,
    hasKey: key !== '',
    fromSettings: model.id === SETTINGS_MODEL_ID,
  };
}

/** People also paste the address of the call itself, or end it with a slash. */
function baseUrl(address: string): string {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw invalid(
      'invalid_url',
      "The model's address is missing or incomplete.",
      'Write it in full, such as https://example.com/v1.',
    );
  }
  if (url.username || url.password || url.search) {
    throw invalid(
      'invalid_url',
      "The model's address has a password or a query in it.",
      'Give the base address alone, and the key separately.',
    );
  }
  return url.origin + url.pathname.replace(/(\/chat\/completions)?\/?$/, '');
}
