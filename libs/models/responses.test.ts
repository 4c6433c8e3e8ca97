import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { prepareRequest } from './chat-request.ts';
import { toModel } from './model.ts';
import { usedBy } from './pricing.ts';
import { Reply } from './reply.ts';

const model = toModel('id', 'included', { provider: 'openai', name: 'large', key: 'key' });
const outgoing = prepareRequest(model, { stream: true, messages: [{ role: 'user', content: 'Hi' }] });
const usage = { input_tokens: 100, output_tokens: 30, input_tokens_details: { cached_tokens: 80 } };
const created = { type: 'response.created', response: { id: 'resp', model: 'large' } };

async function read(...events: object[]) {
  const reply = Object.assign(new Reply(model), { billable: true });
  const choices: any[] = [];
  const body = Readable.from(events.map((event) => Buffer.from(`data: ${JSON.stringify(event)}\n\n`)));
  const error = await reply
    .readStream(body, (text) => void choices.push(JSON.parse(text.slice('data: '.length)).choices[0]))
    .catch((thrown) => thrown);
  return { reply, choices, error };
}

test('a conversation with tools and pictures is put in the terms of the Responses API', () => {
  const url = 'data:image/png;base64,AAAA';
  const called = { name: 'look', arguments: '{}' };
  const { path, body } = prepareRequest(model, {
    messages: [
      { role: 'system', content: 'Be brief.' },
      {
        role: 'assistant',
        content: 'Looking.',
        tool_calls: [{ id: 'c1', type: 'function', function: called }],
      },
      { role: 'tool', tool_call_id: 'c1', content: [{ type: 'image_url', image_url: { url } }] },
    ],
    tools: [{ type: 'function', function: { name: 'look', parameters: { type: 'object' } } }],
    tool_choice: { type: 'function', function: { name: 'look' } },
    response_format: { type: 'json_schema', json_schema: { name: 'answer', schema: {} } },
    temperature: 0.3,
    max_tokens: 500,
  });
  expect(path).toBe('/responses');
  expect(JSON.parse(body.toString())).toEqual({
    model: 'large',
    input: [
      { role: 'system', content: 'Be brief.' },
      { role: 'assistant', content: 'Looking.' },
      { type: 'function_call', call_id: 'c1', ...called },
      {
        type: 'function_call_output',
        call_id: 'c1',
        output: [{ type: 'input_image', image_url: url, detail: 'auto' }],
      },
    ],
    tools: [{ type: 'function', name: 'look', parameters: { type: 'object' }, strict: false }],
    tool_choice: { type: 'function', name: 'look' },
    text: { format: { type: 'json_schema', name: 'answer', schema: {} } },
    max_output_tokens: 500,
    store: false,
  });
});

test('a reply that reaches its limit says so, and its cached tokens count', async () => {
  const { reply, choices } = await read(
    created,
    { type: 'response.output_text.delta', delta: 'Half' },
    { type: 'response.output_text.done', text: 'Half' },
    { type: 'response.incomplete', response: { incomplete_details: { reason: 'max_output_tokens' }, usage } },
  );
  expect(choices).toMatchObject([{ delta: { content: 'Half' } }, { finish_reason: 'length' }]);
  expect(usedBy(model, outgoing, reply)).toMatchObject({
    inputTokens: 100,
    cachedTokens: 80,
    outputTokens: 30,
    estimated: false,
  });
});

test.each([
  [{ type: 'error', code: 'rate_limit_exceeded', message: 'Slow.' }, 'model_rate_limited'],
  [{ type: 'error', error: { code: 'context_length_exceeded', message: 'Long.' } }, 'model_context_full'],
  [{ type: 'error', error: { code: 'insufficient_quota', message: 'Spent.' } }, 'model_out_of_credit'],
  [{ type: 'response.failed', response: { error: { code: 'server_error' } } }, 'model_unavailable'],
  [{ type: 'response.in_progress' }, 'model_cut_short'],
])('a stream that ends with %j fails before anything is passed on', async (event, code) => {
  expect(await read(created, event)).toMatchObject({ error: { code }, choices: [] });
});

test('an unstreamed answer becomes a chat completion', async () => {
  const output = [
    { type: 'reasoning', summary: [] },
    { type: 'message', content: [{ type: 'output_text', text: 'Looking.' }] },
    { type: 'function_call', call_id: 'c1', name: 'look', arguments: '{}' },
  ];
  const text = await new Reply(model).readWhole(
    Readable.from([Buffer.from(JSON.stringify({ output, usage }))]),
  );
  expect(JSON.parse(text)).toMatchObject({
    choices: [
      {
        finish_reason: 'tool_calls',
        message: {
          content: 'Looking.',
          tool_calls: [{ id: 'c1', function: { name: 'look', arguments: '{}' } }],
        },
      },
    ],
    usage: { prompt_tokens: 100, total_tokens: 130 },
  });
});
