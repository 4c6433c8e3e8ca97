import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { messagesOf, ResponsesReply } from './scripted-responses.ts';

export interface ModelRequest {
  headers: IncomingHttpHeaders;
  body: any;
  /** The system prompt. */
  system: string;
  /** The latest user message. */
  user: string;
  /** The names of the tools on offer. */
  tools: string[];
  /** The text of every tool result since the latest user message. */
  results: string[];
  /** A memory review or a title: Hermes asks for these by itself, and no script answers them. */
  background: boolean;
}

type Scripted<T> = T | ((request: ModelRequest) => T);
interface CallStep {
  kind: 'calls';
  calls: { name: string; input: Scripted<object> }[];
}
interface FailStep {
  kind: 'fail';
  status: number;
  headers: Record<string, string>;
  message: string;
  times: number;
}
export interface HoldStep {
  kind: 'hold';
  first: string;
  rest: string;
  /** Resolves once the first part has been sent. */
  reached: Promise<void>;
  /** Sends the rest. */
  release(): void;
  /** Drops the connection instead. */
  cut(): void;
  arrive(): Promise<'release' | 'cut'>;
}
export type Step =
  | CallStep
  | FailStep
  | HoldStep
  | { kind: 'say'; text: Scripted<string>; thought?: string; finish?: 'length' };

export const DEFAULT_REPLY = 'This is the scripted model.';
export const USAGE = { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 };

export const say = (text: Scripted<string>, thought?: string): Step => ({ kind: 'say', text, thought });

export const call = (name: string, input: Scripted<object> = {}): CallStep => ({
  kind: 'calls',
  calls: [{ name, input }],
});

/** Several calls in one reply. */
export const parallel = (...steps: CallStep[]): CallStep => ({
  kind: 'calls',
  calls: steps.flatMap((step) => step.calls),
});

/** Answers with an HTTP error `times` times, and then gives way to the next step. A last step fails for ever. */
export const fail = (
  status: number,
  { headers = {}, message = 'Scripted failure', times = 1 } = {},
): Step => ({
  kind: 'fail',
  status,
  headers,
  message,
  times,
});

/** Streams `first`, and `rest` only after `release()`. */
export function hold(first = '', rest = ''): HoldStep {
  const reached = Promise.withResolvers<void>();
  const outcome = Promise.withResolvers<'release' | 'cut'>();
  return {
    kind: 'hold',
    first,
    rest,
    reached: reached.promise,
    release: () => outcome.resolve('release'),
    cut: () => outcome.resolve('cut'),
    arrive: () => {
      reached.resolve();
      return outcome.promise;
    },
  };
}

const BACKGROUND = /^(Review the conversation above|Generate a short, descriptive title)/;

/**
 * An OpenAI-compatible server on loopback. The step that it plays follows from the number of its own
 * replies since the latest user message, so one script serves any number of conversations and retries.
 */
export class ScriptedModel {
  readonly requests: ModelRequest[] = [];
  readonly name = 'scripted';
  /** Ends in /v1. */
  url = '';
  /** When set, requests without it get 401. */
  apiKey: string | undefined;
  /** The answer to every background request. */
  background: Step = say('Nothing to save.');
  #scripts: { marker: string; steps: Step[] }[] = [];
  #failures = new Map<Step, number>();
  #calls = 0;
  #server = createServer((request, response) => {
    this.handle(request, response).catch((error) => {
      if (response.headersSent) response.destroy();
      else sendError(response, 400, `The script failed: ${error}`);
    });
  });

  static async start({ apiKey }: { apiKey?: string } = {}) {
    const model = new ScriptedModel();
    model.apiKey = apiKey;
    await once(model.#server.listen(0, '127.0.0.1'), 'listening');
    model.url = `http://127.0.0.1:${(model.#server.address() as AddressInfo).port}/v1`;
    return model;
  }

  /** Of several markers in one message the last wins, since Hermes joins unanswered messages. */
  when(marker: string, steps: Step[]) {
    this.#scripts.unshift({ marker, steps });
    return this;
  }

  /** The requests, other than background ones, whose latest user message has the marker. */
  requestsFor(marker: string) {
    return this.requests.filter((request) => !request.background && request.user.includes(marker));
  }

  async close() {
    this.#server.closeAllConnections();
    await new Promise((resolve) => this.#server.close(resolve));
  }

  async handle(incoming: IncomingMessage, response: ServerResponse) {
    if (this.apiKey && incoming.headers.authorization !== `Bearer ${this.apiKey}`) {
      return sendError(response, 401, 'Incorrect API key provided');
    }
    if (incoming.url === '/v1/models') {
      const data = [{ id: this.name, object: 'model', context_length: 128_000 }];
      return sendJson(response, 200, { object: 'list', data });
    }
    const isResponses = incoming.url === '/v1/responses';
    if (!isResponses && incoming.url !== '/v1/chat/completions') return sendError(response, 404, 'Not found');

    const { request, position } = describe(incoming.headers, await json(incoming));
    this.requests.push(request);
    const step = this.#stepFor(request, position);
    if (step.kind === 'fail') return sendError(response, step.status, step.message, step.headers);

    const reply = isResponses
      ? new ResponsesReply(response, request.body, USAGE)
      : new Reply(response, request.body);
    if (step.kind === 'calls') {
      const calls = step.calls.map(({ name, input }) => this.#toolCall(request, name, play(input, request)));
      reply.add({ tool_calls: calls.map((toolCall, index) => ({ index, ...toolCall })) });
    } else if (step.kind === 'say') {
      const words = play(step.text, request).split(/(?<= )/);
      if (step.thought) reply.add({ reasoning_content: step.thought });
      const half = Math.ceil(words.length / 2);
      for (const part of [words.slice(0, half), words.slice(half)]) reply.add({ content: part.join('') });
    } else {
      reply.add({ content: step.first });
      if ((await step.arrive()) === 'cut') return void response.destroy();
      reply.add({ content: step.rest });
    }
    reply.end(step.kind === 'say' ? step.finish : undefined);
  }

  #stepFor(request: ModelRequest, position: number): Step {
    if (request.background) return this.background;
    const end = (marker: string) => request.user.lastIndexOf(marker) + marker.length;
    const [script] = this.#scripts
      .filter(({ marker }) => request.user.includes(marker))
      .sort((a, b) => end(b.marker) - end(a.marker) || b.marker.length - a.marker.length);
    let replies = 0;
    for (const step of script?.steps ?? []) {
      if (step.kind !== 'fail') {
        if (replies++ === position) return step;
      } else if (replies === position) {
        const failures = this.#failures.get(step) ?? 0;
        this.#failures.set(step, failures + 1);
        if (failures < step.times || step === script?.steps.at(-1)) return step;
      }
    }
    return say(DEFAULT_REPLY);
  }

  #toolCall({ tools }: ModelRequest, name: string, input: object) {
    // With many MCP tools, Hermes offers them only through `tool_call`.
    const hidden = !tools.includes(name) && tools.includes('tool_call');
    return {
      id: `call_${++this.#calls}`,
      type: 'function',
      function: {
        name: hidden ? 'tool_call' : name,
        arguments: JSON.stringify(hidden ? { name, arguments: input } : input),
      },
    };
  }
}

class Reply {
  #response: ServerResponse;
  #body: any;
  #message: any = { role: 'assistant', content: null };

  constructor(response: ServerResponse, body: any) {
    this.#response = response;
    this.#body = body;
    if (!body.stream) return;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    this.#chunk({ choices: [{ index: 0, delta: { role: 'assistant' }, finish_reason: null }] });
  }

  add(delta: any) {
    if (delta.content === '') return;
    const content = delta.content ? (this.#message.content ?? '') + delta.content : this.#message.content;
    this.#message = { ...this.#message, ...delta, content };
    if (this.#body.stream) this.#chunk({ choices: [{ index: 0, delta, finish_reason: null }] });
  }

  end(reason = this.#message.tool_calls ? 'tool_calls' : 'stop') {
    const choice = { index: 0, finish_reason: reason };
    if (!this.#body.stream) {
      const choices = [{ ...choice, message: this.#message }];
      return sendJson(this.#response, 200, { ...this.#head('chat.completion'), choices, usage: USAGE });
    }
    this.#chunk({ choices: [{ ...choice, delta: {} }] });
    if (this.#body.stream_options?.include_usage) this.#chunk({ choices: [], usage: USAGE });
    this.#response.end('data: [DONE]\n\n');
  }

  #head(object: string) {
    return { id: 'chatcmpl-scripted', object, created: 0, model: this.#body.model };
  }

  #chunk(fields: object) {
    this.#response.write(
      `data: ${JSON.stringify({ ...this.#head('chat.completion.chunk'), ...fields })}\n\n`,
    );
  }
}

function describe(headers: IncomingHttpHeaders, body: any) {
  const messages: any[] = body.messages ?? messagesOf(body.input);
  const latest = messages.findLastIndex(({ role }) => role === 'user');
  const since = messages.slice(latest + 1);
  const system = textOf(messages.find(({ role }) => role === 'system' || role === 'developer'));
  const user = textOf(messages[latest]);
  const request: ModelRequest = {
    headers,
    body,
    system,
    user,
    tools: (body.tools ?? []).map((tool: any) => (tool.function ?? tool).name),
    results: since.filter(({ role }) => role === 'tool').map(textOf),
    background: BACKGROUND.test(user) || BACKGROUND.test(system),
  };
  return { request, position: since.filter(({ role }) => role === 'assistant').length };
}

function textOf(message: any): string {
  const content = message?.content ?? '';
  return typeof content === 'string' ? content : content.map((part: any) => part.text ?? '').join('\n');
}

function play<T>(value: Scripted<T>, request: ModelRequest): T {
  return typeof value === 'function' ? (value as (request: ModelRequest) => T)(request) : value;
}

function sendJson(response: ServerResponse, status: number, body: object, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

function sendError(response: ServerResponse, status: number, message: string, headers = {}) {
  sendJson(response, status, { error: { message, type: 'scripted_error' } }, headers);
}
