import type { ServerResponse } from 'node:http';

/** The items of a request to OpenAI's Responses API, as the messages that scripts are written against. */
export function messagesOf(input: any[]) {
  const messages: any[] = [];
  for (const item of input) {
    if (item.type === 'function_call_output') {
      if (!input.some(({ type, call_id }) => type === 'function_call' && call_id === item.call_id))
        throw new Error(`No tool call found for function call output with call_id ${item.call_id}.`);
      messages.push({ role: 'tool', content: item.output });
    } else if (item.type !== 'function_call') messages.push(item);
    else if (messages.at(-1)?.role !== 'assistant') messages.push({ role: 'assistant' });
  }
  return messages;
}

/** A scripted reply in the form of that API. It begins with reasoning, as a real one does. */
export class ResponsesReply {
  #response: ServerResponse;
  #body: any;
  #usage: object;
  #output: any[] = [];

  constructor(response: ServerResponse, body: any, usage: Record<string, number>) {
    this.#response = response;
    this.#body = body;
    this.#usage = { input_tokens: usage.prompt_tokens, output_tokens: usage.completion_tokens };
    if (body.stream) response.writeHead(200, { 'content-type': 'text/event-stream' });
    this.#event('response.created', { response: this.#whole('in_progress') });
    this.#open({ type: 'reasoning', summary: [] });
  }

  add({ content, tool_calls = [] }: any) {
    for (const { id, function: called } of tool_calls) {
      this.#open({ type: 'function_call', call_id: id, name: called.name, arguments: '' });
      this.#output.at(-1).arguments = called.arguments;
      for (const delta of [called.arguments.slice(0, 1), called.arguments.slice(1)])
        this.#event('response.function_call_arguments.delta', { delta });
      this.#event('response.output_item.done', { item: this.#output.at(-1) });
    }
    if (!content) return;
    if (this.#output.at(-1).type !== 'message')
      this.#open({ type: 'message', role: 'assistant', content: [] });
    this.#output.at(-1).content.push({ type: 'output_text', text: content });
    this.#event('response.output_text.delta', { delta: content });
  }

  end(reason?: 'length') {
    const status = reason ? 'incomplete' : 'completed';
    const incomplete_details = reason ? { reason: 'max_output_tokens' } : null;
    const response = { ...this.#whole(status), incomplete_details, usage: this.#usage };
    this.#event(`response.${status}`, { response });
    this.#response.end(this.#body.stream ? '' : JSON.stringify(response));
  }

  #open(item: object) {
    this.#output.push(item);
    this.#event('response.output_item.added', { item });
  }

  #whole(status: string) {
    const { model } = this.#body;
    return {
      id: 'resp_scripted',
      object: 'response',
      created_at: 0,
      model,
      status,
      error: null,
      output: this.#output,
    };
  }

  #event(type: string, fields: object) {
    const data = JSON.stringify({ type, output_index: this.#output.length - 1, ...fields });
    if (this.#body.stream) this.#response.write(`event: ${type}\ndata: ${data}\n\n`);
  }
}
