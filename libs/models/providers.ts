import type { ModelProvider } from '#contracts/models';
import { invalid } from '#errors';

export interface Provider extends ModelProvider {
  /** It is asked through OpenAI's Responses API, in place of chat completions. */
  responsesApi?: true;
  /** The parameter that limits a reply, where it is not `max_tokens`. */
  limitParameter?: 'max_completion_tokens';
  /** Parameters and fields of messages that it refuses, for some of its models or for all. */
  omit?: string[];
  /** A reply length that its current models accept, where that is more than the general default. */
  maxOutputTokens?: number;
  /** How to ask for its models, where that is not as OpenAI has it. */
  listing?: { query: string; keyHeader: string; headers: Record<string, string> };
}

export const DEMO = 'demo';

const OPENAI_QUIRKS = { responsesApi: true, maxOutputTokens: 16_384 } satisfies Partial<Provider>;

export const PROVIDERS: Provider[] = [
  {
    id: 'openai',
    name: 'OpenAI',
    kind: 'hosted',
    url: 'https://api.openai.com/v1',
    keysUrl: 'https://platform.openai.com/api-keys',
    ...OPENAI_QUIRKS,
  },
  {
    id: 'anthropic',
    name: 'Anthropic',
    kind: 'hosted',
    url: 'https://api.anthropic.com/v1',
    keysUrl: 'https://platform.claude.com/settings/keys',
    listing: { query: '?limit=1000', keyHeader: 'x-api-key', headers: { 'anthropic-version': '2023-06-01' } },
    omit: ['temperature', 'top_p'],
    maxOutputTokens: 16_384,
  },
  {
    id: 'google',
    name: 'Google Gemini',
    kind: 'hosted',
    url: 'https://generativelanguage.googleapis.com/v1beta/openai',
    keysUrl: 'https://aistudio.google.com/apikey',
    maxOutputTokens: 16_384,
  },
  {
    id: 'openrouter',
    name: 'OpenRouter',
    kind: 'hosted',
    url: 'https://openrouter.ai/api/v1',
    keysUrl: 'https://openrouter.ai/settings/keys',
  },
  {
    id: 'nous',
    name: 'Nous Portal',
    kind: 'hosted',
    url: 'https://inference-api.nousresearch.com/v1',
    keysUrl: 'https://portal.nousresearch.com',
  },
  {
    id: 'deepseek',
    name: 'DeepSeek',
    kind: 'hosted',
    url: 'https://api.deepseek.com/v1',
    keysUrl: 'https://platform.deepseek.com/api_keys',
  },
  {
    id: 'groq',
    name: 'Groq',
    kind: 'hosted',
    url: 'https://api.groq.com/openai/v1',
    keysUrl: 'https://console.groq.com/keys',
    limitParameter: 'max_completion_tokens',
    omit: ['reasoning_content', 'reasoning_details'],
  },
  {
    id: 'mistral',
    name: 'Mistral',
    kind: 'hosted',
    url: 'https://api.mistral.ai/v1',
    keysUrl: 'https://console.mistral.ai/api-keys',
    omit: ['stream_options', 'reasoning_content', 'reasoning_details'],
  },
  {
    id: 'xai',
    name: 'xAI',
    kind: 'hosted',
    url: 'https://api.x.ai/v1',
    keysUrl: 'https://console.x.ai',
    omit: ['stop'],
  },
  {
    id: 'azure',
    name: 'Azure OpenAI',
    kind: 'hosted',
    url: '',
    hint: "Use your resource's address followed by /openai/v1, and the deployment's name as the model.",
    ...OPENAI_QUIRKS,
  },
  {
    id: 'ollama',
    name: 'Ollama',
    kind: 'local',
    url: 'http://127.0.0.1:11434/v1',
    hint: 'Start it with OLLAMA_CONTEXT_LENGTH=65536 or more: it cuts longer prompts without saying so.',
  },
  {
    id: 'lmstudio',
    name: 'LM Studio',
    kind: 'local',
    url: 'http://127.0.0.1:1234/v1',
    hint: 'Load the model with a context length of 65536 or more.',
  },
  {
    id: 'vllm',
    name: 'vLLM',
    kind: 'local',
    url: 'http://127.0.0.1:8000/v1',
    hint: 'Start it with --enable-auto-tool-choice and the --tool-call-parser for your model.',
  },
  {
    id: 'llamacpp',
    name: 'llama.cpp',
    kind: 'local',
    url: 'http://127.0.0.1:8080/v1',
    hint: 'Start llama-server with --jinja and --ctx-size 65536 or more.',
  },
  {
    id: 'custom',
    name: 'Other',
    kind: 'custom',
    url: '',
    hint: 'Any OpenAI-compatible endpoint. Its address usually ends in /v1.',
  },
  {
    id: DEMO,
    name: 'Demo',
    kind: 'demo',
    url: '',
    hint: 'A script with a sample app, for a first look. It needs no key and understands nothing.',
  },
];

export function providerWithId(id: string): Provider {
  const provider = PROVIDERS.find((candidate) => candidate.id === id);
  if (provider) return provider;
  throw invalid(
    'unknown_provider',
    `There is no provider "${id}".`,
    `Use one of: ${PROVIDERS.map((known) => known.id).join(', ')}.`,
  );
}

/** For an address that came without a provider. */
export function providerAt(url: string): string {
  return PROVIDERS.find((provider) => provider.kind === 'hosted' && provider.url === url)?.id ?? 'custom';
}
