import type { ChatRequest } from './chat-request.ts';
import type { Model } from './model.ts';

type Message = ChatRequest['messages'][number];

/** The same request for OpenAI's Responses API, the only one on which its current models call tools. */
export function toResponsesRequest(model: Model, request: ChatRequest, maxOutputTokens: number): object {
  const { messages, tools, tool_choice: choice, response_format: format, stream } = request;
  return {
    model: model.name,
    input: messages.flatMap(itemsOf),
    // Strict is the default here, and would make every optional argument a required one.
    tools: tools?.map((tool) => ({ type: 'function', parameters: null, ...tool.function, strict: false })),
    tool_choice:
      choice && typeof choice === 'object'
        ? { type: 'function', name: choice.function.name }
        : (choice ?? undefined),
    text: format ? { format: Object.assign({}, format.json_schema, { type: format.type }) } : undefined,
    max_output_tokens: maxOutputTokens,
    // By default the provider would keep the conversation.
    store: false,
    stream: stream ?? undefined,
  };
}

function itemsOf({ role, content, tool_call_id, tool_calls }: Message): object[] {
  if (role === 'tool')
    return [{ type: 'function_call_output', call_id: tool_call_id, output: inputOf(content) }];
  if (role !== 'assistant') return [{ role, content: inputOf(content) }];

  const text = Array.isArray(content)
    ? content.map((part) => (part.type === 'text' ? part.text : '')).join('')
    : content;
  const calls = (tool_calls ?? []).map((call) => {
    const { name, arguments: given } = (call.function ?? {}) as { name?: unknown; arguments?: unknown };
    return { type: 'function_call', call_id: call.id, name, arguments: given };
  });
  return text ? [{ role, content: text }, ...calls] : calls;
}

function inputOf(content: Message['content']): string | object[] {
  if (!Array.isArray(content)) return content ?? '';
  return content.map((part) =>
    part.type === 'text'
      ? { type: 'input_text', text: part.text }
      : { type: 'input_image', image_url: part.image_url.url, detail: 'auto' },
  );
}
