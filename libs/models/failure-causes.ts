import type { ErrorDetails } from '#errors';

interface Refusal {
  status: number;
  words: string;
  asksToWait: boolean;
}

interface Cause extends Pick<ErrorDetails, 'kind' | 'code'> {
  cause: string;
  /** `keeper` is whoever looks after the model. */
  fix: (keeper: string) => string;
}

const OUT_OF_CREDIT =
  /insufficient[_ ](quota|credit|balance)|exceeded your current quota|credit[_ ]balance|(spend|usage)_limit|all available credits|API usage limits|key limit exceeded/i;
const CONTEXT_FULL =
  /context[_ ](length|window|size)|prompt (is too long|length)|too many tokens|input token count|reduce the length/i;
const MODERATED = /moderation|guardrail|content[_ ](management|filter|policy)|invalid_prompt/i;
const BAD_KEY = /api[_ ]key/i;

const RATE_LIMITED: Cause = {
  kind: 'rate_limited',
  code: 'model_rate_limited',
  cause: "The model's provider is limiting requests",
  fix: () => 'Try again later.',
};

/** Providers give one status several meanings, so the order matters: the first that fits counts. */
const CAUSES: (Cause & { fits: (refusal: Refusal) => boolean })[] = [
  // Gemini words its limits for a minute, and OpenRouter its budget for calls under way, as a lack of credit.
  { ...RATE_LIMITED, fits: ({ status, asksToWait }) => asksToWait && (status === 402 || status === 429) },
  {
    fits: ({ status, words }) => status === 402 || OUT_OF_CREDIT.test(words),
    kind: 'invalid',
    code: 'model_out_of_credit',
    cause: "The model's account has no credit left, or has reached its limit",
    fix: (keeper) => `${keeper} must add credit, or raise the limit, with the provider.`,
  },
  {
    fits: ({ status, words }) => (status === 400 || status === 403) && MODERATED.test(words),
    kind: 'invalid',
    code: 'model_content_refused',
    cause: "The model's provider refused what the conversation says",
    fix: () => 'Put it differently in a new conversation, or choose another model.',
  },
  {
    fits: ({ status, words }) => status === 401 || status === 403 || (status === 400 && BAD_KEY.test(words)),
    kind: 'invalid',
    code: 'model_key_refused',
    cause: "The model's provider refused the key",
    fix: (keeper) => `${keeper} must enter a valid key that may use this model.`,
  },
  { ...RATE_LIMITED, fits: ({ status }) => status === 429 },
  {
    fits: ({ status, words }) => status === 413 && /tokens per minute/i.test(words),
    kind: 'invalid',
    code: 'model_plan_too_small',
    cause: "One request is more than the provider's plan allows in a minute",
    fix: (keeper) => `${keeper} must choose a larger plan with the provider, or another model.`,
  },
  {
    fits: ({ status, words }) => status === 413 || CONTEXT_FULL.test(words),
    kind: 'invalid',
    code: 'model_context_full',
    cause: 'The conversation is too long for the model',
    fix: () => 'Start a new conversation, or send less.',
  },
  {
    fits: ({ status }) => status >= 500 || status === 408,
    kind: 'unavailable',
    code: 'model_unavailable',
    cause: "The model's provider had a fault",
    fix: () => 'Try again later.',
  },
  {
    fits: ({ status }) => status === 404 || status === 405 || status < 400,
    kind: 'invalid',
    code: 'model_not_found',
    cause: 'The model was not found at its address',
    fix: (keeper) => `${keeper} must check the model's name, and its address, which usually ends in /v1.`,
  },
];

const OTHER: Cause = {
  kind: 'invalid',
  code: 'model_refused',
  cause: "The model's provider refused the request",
  fix: (keeper) => `${keeper} should check the model's provider and limits.`,
};

export function causeOf(refusal: Refusal): Cause {
  return CAUSES.find(({ fits }) => fits(refusal)) ?? OTHER;
}
