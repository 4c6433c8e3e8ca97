import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';

/** What a message tells the model to do. */
export interface Order {
  nonce: string;
  /** Calls this first, and reports its output. */
  call?: { name: string; input: object };
  /** Follows the answer with this many spaces, one every `STREAM_PACE_MS`. */
  chunks?: number;
}

/** The model's reply, which shows what it was sent. */
export interface Answer {
  nonce: string;
  messages: number;
  echoTools: number;
  output?: string;
}

interface ChatRequest {
  messages: { role: string; content: string | null }[];
  tools?: { function: { name: string } }[];
}

export const STREAM_PACE_MS = 50;
export const MODEL_NAME = 'instant';
/** Of a tool's output, in characters. */
const MAX_QUOTED = 10_000;

export const writeOrder = (order: Order): string =>
  `order:${Buffer.from(JSON.stringify(order)).toString('hex')}`;

/** A model that takes no time, so that what is measured is the host. */
export async function startModel(): Promise<{ url: string } & AsyncDisposable> {
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    if (request.url === '/v1/chat/completions') complete(request, response).catch(() => response.destroy());
    else response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    [Symbol.asyncDispose]: () => Promise.resolve(server.close().closeAllConnections()),
  };
}

async function complete(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { messages, tools = [] } = (await json(request)) as ChatRequest;
  const asked = messages.findLast(({ role }) => role === 'user')?.content ?? '';
  // Hermes's own memory reviews carry no order.
  const written = [...asked.matchAll(/order:([\da-f]+)/g)].at(-1)?.[1];
  const order = (written ? JSON.parse(Buffer.from(written, 'hex').toString()) : { nonce: '' }) as Order;
  const output =
    messages.at(-1)?.role === 'tool' ? (messages.at(-1)?.content ?? '').slice(0, MAX_QUOTED) : undefined;
  const send = (chunk: object): boolean =>
    response.write(`data: ${JSON.stringify({ id: 'reply', model: MODEL_NAME, ...chunk })}\n\n`);
  const say = (delta: object, reason: string | null = null): boolean =>
    send({ choices: [{ index: 0, delta, finish_reason: reason }] });

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (order.call && output === undefined) {
    const called = { name: order.call.name, arguments: JSON.stringify(order.call.input) };
    const call = { index: 0, id: `call_${order.nonce}`, type: 'function', function: called };
    say({ role: 'assistant', tool_calls: [call] }, 'tool_calls');
  } else {
    const echoTools = tools.filter((tool) => /^mcp_.*_echo$/.test(tool.function.name)).length;
    const answer: Answer = { nonce: order.nonce, messages: messages.length, echoTools, output };
    say({ role: 'assistant', content: JSON.stringify(answer) });
    for (let sent = 0; sent < (order.chunks ?? 0); sent++) {
      await delay(STREAM_PACE_MS);
      say({ content: ' ' });
    }
    say({}, 'stop');
  }
  send({ choices: [], usage: { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 } });
  response.end('data: [DONE]\n\n');
}
