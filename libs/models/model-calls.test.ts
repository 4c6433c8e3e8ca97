import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { prepareRequest } from './chat-request.ts';
import { toModel } from './model.ts';
import { failureOf } from './model-failure.ts';
import { chargeFor, usedBy } from './pricing.ts';
import { Reply } from './reply.ts';
import { retryWait } from './retry.ts';

const key = 'sk-live-0123456789abcdefwxyz';
const prices = { input: 2, output: 10, cachedInput: 0.5 };
const model = toModel('id', 'included', { provider: 'mistral', name: 'large', key, prices });
const asking = (content: unknown) =>
  prepareRequest(model, { stream: true, messages: [{ role: 'user', content }] });

/** Byte by byte, the worst that a network can do. */
async function read(...events: object[]) {
  const bytes = Buffer.from(
    `: waiting\r\n\r\n${events.map((event) => `data: ${JSON.stringify(event)}\r\n\r\n`).join('')}`,
  );
  const reply = Object.assign(new Reply(model), { billable: true });
  let forwarded = '';
  const error = await reply
    .readStream(Readable.from([...bytes].map((byte) => Buffer.of(byte))), (text) => {
      forwarded += text;
      return undefined;
    })
    .catch((thrown) => thrown);
  return { reply, forwarded, error };
}
const words = (content: string, finish_reason?: string) => ({
  choices: [{ delta: { content }, finish_reason }],
});

test('an error inside a stream is a failure, and is not passed on', async () => {
  const { forwarded, error } = await read(words('Grüße'), { error: { code: 502, message: `Bad ${key}` } });
  expect(forwarded).toBe(`data: ${JSON.stringify(words('Grüße'))}\n\n`);
  expect(error).toMatchObject({ code: 'model_unavailable', message: expect.stringContaining('Bad [key]') });
});

test('a stream that ends early, or is no stream, is a failure', async () => {
  expect((await read(words('Half'))).error).toMatchObject({ code: 'model_cut_short' });
  expect((await read()).error).toMatchObject({ code: 'model_not_compatible' });
});

test('a key is hidden also when it is cut short or starred', () => {
  const { message } = failureOf(model, 401, [{ error: { message: 'Bad sk-live-01… or sk-****wxyz.' } }]);
  expect(message).toContain('Bad [key] or [key]');
});

test('cached and unlisted reasoning tokens are priced, and missing usage is estimated', async () => {
  const usage = {
    prompt_tokens: 1000,
    completion_tokens: 10,
    total_tokens: 1100,
    prompt_tokens_details: { cached_tokens: 800 },
  };
  const reported = await read(words('Yes', 'stop'), { choices: [], usage });
  expect(usedBy(model, asking('Hi'), reported.reply)).toEqual({
    inputTokens: 1000,
    cachedTokens: 800,
    outputTokens: 100,
    micros: 400 + 400 + 1000,
    estimated: false,
  });
  const silent = await read(words('x'.repeat(40), 'stop'));
  expect(usedBy(model, asking('Hi'), silent.reply)).toMatchObject({ outputTokens: 10, estimated: true });
});

test("an image is held at an image's price, and may not be an address", () => {
  const image = (url: string) => asking([{ type: 'image_url', image_url: { url } }]);
  expect(chargeFor(model, image(`data:image/png;base64,${'A'.repeat(1e6)}`)).most.inputTokens).toBeLessThan(
    10_000,
  );
  expect(() => image('https://example.com/leak.png')).toThrow(/cannot pass/);
});

test('a strict provider is sent nothing that it refuses', () => {
  const { body } = prepareRequest(model, {
    stream: true,
    messages: [{ role: 'assistant', content: 'Hi', reasoning_content: 'Hm' }],
  });
  expect(JSON.parse(body.toString())).toEqual({
    model: 'large',
    stream: true,
    max_tokens: 8192,
    messages: [{ role: 'assistant', content: 'Hi' }],
  });
});

test('retries wait as long as asked, and are bounded', () => {
  expect(retryWait(failureOf(model, 429, {}, 7), 1)).toBe(7000);
  expect(retryWait(failureOf(model, 503, {}), 3)).toBeGreaterThan(0);
  expect(retryWait(failureOf(model, 503, {}), 4)).toBeUndefined();
  expect(retryWait(failureOf(model, 429, { error: 'You exceeded your current quota' }), 1)).toBeUndefined();
});

const quota = 'You exceeded your current quota, please check your plan and billing details.';
const relayed = (raw: string) => ({ error: { message: 'Provider returned error', metadata: { raw } } });

test.each([
  ["OpenAI's empty account", 429, quota, undefined, 'model_out_of_credit'],
  [
    "OpenAI's spend limit",
    429,
    { error: { message: 'Your project has reached its limit.', code: 'project_spend_limit_exceeded' } },
    undefined,
    'model_out_of_credit',
  ],
  [
    "Gemini's limit for a minute",
    429,
    `${quota} ${'More. '.repeat(99)}Please retry in 3.5s.`,
    undefined,
    'model_rate_limited',
  ],
  [
    "Anthropic's spend limit",
    400,
    'You have reached your specified API usage limits.',
    undefined,
    'model_out_of_credit',
  ],
  [
    "xAI's empty account",
    403,
    'Your team has either used all available credits or',
    undefined,
    'model_out_of_credit',
  ],
  [
    "xAI's full context",
    400,
    "This model's maximum prompt length is 131072",
    undefined,
    'model_context_full',
  ],
  ["Groq's full context", 400, 'Please reduce the length of the messages', undefined, 'model_context_full'],
  [
    "Groq's small plan",
    413,
    'Request too large on tokens per minute (TPM): Limit 6000',
    undefined,
    'model_plan_too_small',
  ],
  ["OpenRouter's empty account", 402, 'Insufficient credits', undefined, 'model_out_of_credit'],
  ["OpenRouter's budget for calls under way", 402, 'Insufficient credits', 2, 'model_rate_limited'],
  ["OpenRouter's key limit", 403, 'Key limit exceeded (total limit).', undefined, 'model_out_of_credit'],
  [
    "OpenRouter's moderation",
    403,
    'It requires moderation. Your input was flagged',
    undefined,
    'model_content_refused',
  ],
  [
    'a full context behind OpenRouter',
    400,
    relayed('{"error":{"message":"prompt is too long"}}'),
    undefined,
    'model_context_full',
  ],
])('%s is told apart', (_, status, body, wait, code) => {
  expect(failureOf(model, status, body, wait).code).toBe(code);
});

test('a wait that is asked for in words is kept', () => {
  expect(retryWait(failureOf(model, 429, `${quota} Please retry in 3.5s.`), 1)).toBe(3500);
});

test("Groq's own usage field counts, and a reply that DeepSeek gave up on is a failure", async () => {
  const x_groq = { usage: { prompt_tokens: 7, completion_tokens: 3 } };
  const { reply } = await read({ ...words('Yes', 'stop'), x_groq });
  expect(usedBy(model, asking('Hi'), reply)).toMatchObject({ inputTokens: 7, estimated: false });
  const { error } = await read(words('Half', 'insufficient_system_resource'));
  expect(error).toMatchObject({ code: 'model_unavailable' });
});

test('text that arrives together is passed on as one event, and nothing else is merged', async () => {
  const thought = { choices: [{ delta: { reasoning_content: 'Hm', content: null } }] };
  const call = { choices: [{ delta: { content: '!', tool_calls: [{ function: { arguments: '{' } }] } }] };
  const asStream = (...events: object[]) =>
    events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
  const sent = asStream(
    thought,
    words('Gr'),
    words('üß'),
    words('e'),
    call,
    call,
    words('.'),
    words('.', 'stop'),
  );
  const forwarded: string[] = [];
  await new Reply(model).readStream(
    Readable.from([Buffer.from(sent)]),
    (events) => void forwarded.push(events),
  );
  expect(forwarded).toEqual([asStream(thought, words('Grüße'), call, call, words('.'), words('.', 'stop'))]);
});
