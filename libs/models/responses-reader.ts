import type { Delta, Piece } from './piece.ts';

interface Item {
  type: string;
  call_id?: string;
  name?: string;
  arguments?: string;
  content?: { text?: string; refusal?: string }[];
}

interface Fault {
  code?: string | null;
  message?: string;
}

interface ModelResponse {
  id?: string;
  created_at?: number;
  model?: string;
  output?: Item[];
  error?: Fault | null;
  incomplete_details?: { reason?: string } | null;
  usage?: {
    input_tokens?: number;
    output_tokens?: number;
    input_tokens_details?: { cached_tokens?: number };
  } | null;
}

interface ResponseEvent extends Fault {
  type?: string;
  response?: ModelResponse;
  item?: Item;
  output_index?: number;
  delta?: string;
  error?: Fault;
}

/** Reads one answer of OpenAI's Responses API as the chat completion that Hermes asked for. */
export class ResponsesReader {
  private head: object = {};
  /** Each tool call's place among all that the model put out. */
  private readonly calls: (number | undefined)[] = [];
  private hasText = false;

  whole(response: ModelResponse): Piece {
    if (response.error) return failed(response.error, response);
    if (!Array.isArray(response.output)) return {};
    const calls = response.output.filter(({ type }) => type === 'function_call').map(toolCall);
    const texts = response.output
      .filter(({ type }) => type === 'message')
      .map(({ content = [] }) => content.map(({ text, refusal }) => text ?? refusal).join(''));
    const message = {
      role: 'assistant',
      content: texts.join('\n\n') || null,
      tool_calls: calls.length > 0 ? calls : undefined,
    };
    const choices = [{ index: 0, message, finish_reason: endingOf(response, calls.length) }];
    return { ...headOf(response, 'chat.completion'), choices, usage: usageOf(response) };
  }

  /** Most events repeat what others have said, and give an empty piece. */
  event(event: ResponseEvent): Piece {
    const { response = {}, item, delta = '' } = event;
    switch (event.type) {
      case 'response.created':
        this.head = headOf(response, 'chat.completion.chunk');
        return {};
      case 'response.output_item.added':
        if (item?.type === 'message' && this.hasText) return this.chunk({ content: '\n\n' });
        if (item?.type !== 'function_call') return {};
        this.calls.push(event.output_index);
        return this.chunk({ tool_calls: [{ index: this.calls.length - 1, ...toolCall(item) }] });
      case 'response.function_call_arguments.delta':
        return this.chunk({
          tool_calls: [{ index: this.calls.indexOf(event.output_index), function: { arguments: delta } }],
        });
      case 'response.output_text.delta':
      case 'response.refusal.delta':
        this.hasText = true;
        return this.chunk({ content: delta });
      case 'response.completed':
      case 'response.incomplete':
        return { ...this.chunk({}, endingOf(response, this.calls.length)), usage: usageOf(response) };
      case 'response.failed':
        return failed(response.error ?? {}, response);
      default:
        return event.error || event.type === 'error' ? failed(event.error ?? event, response) : {};
    }
  }

  private chunk(delta: Delta, ending?: string): Piece {
    return { ...this.head, choices: [{ index: 0, delta, finish_reason: ending }] };
  }
}

function headOf({ id, created_at: created, model }: ModelResponse, object: string): object {
  return { id, object, created, model };
}

function toolCall({ call_id: id, name, arguments: given }: Item): NonNullable<Delta['tool_calls']>[number] {
  return { id, type: 'function', function: { name, arguments: given ?? '' } };
}

function endingOf({ incomplete_details: details }: ModelResponse, calls: number): string {
  if (details?.reason) return details.reason === 'content_filter' ? 'content_filter' : 'length';
  return calls > 0 ? 'tool_calls' : 'stop';
}

function usageOf({ usage }: ModelResponse): object | undefined {
  if (!usage) return undefined;
  const { input_tokens: input = 0, output_tokens: output = 0, input_tokens_details: details } = usage;
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: details,
  };
}

/** It comes inside a 200, so the status that it would have had is told from its code. */
function failed({ code, message }: Fault, response: ModelResponse): Piece {
  const isLimit = /rate_limit|too_many_requests|slow_down/.test(code ?? '');
  const status = isLimit ? 429 : !code || code.startsWith('server_') ? 502 : 400;
  return { error: { code: status, type: code, message }, usage: usageOf(response) };
}
