import { createServer, type Server } from 'node:http';
import { json } from 'node:stream/consumers';

interface Message {
  role: string;
  content: unknown;
}
interface TrialRequest {
  id?: number | string;
  method?: string;
  params?: { protocolVersion?: string };
  messages?: Message[];
  stream?: boolean;
}

export const TRIAL_SERVER = 'trial';
export const TRIAL_TOOL_ANSWER = 'answered over MCP';

/**
 * Stands in for the helper during a trial. Its model calls the tool that a message names (`call NAME JSON`),
 * and otherwise replies with all that it was told after the system prompt, which shows what Hermes passed on.
 */
export function createTrialHelper(): Server {
  return createServer((request, response) => {
    const known = request.url === '/v1/chat/completions' || request.url === `/mcp/${TRIAL_SERVER}`;
    if (request.method !== 'POST' || !known)
      return void response.writeHead(request.method === 'GET' && known ? 405 : 404).end();
    (json(request) as Promise<TrialRequest>).then(
      (body) => {
        if (!body.messages && body.id === undefined) return response.writeHead(202).end();
        const text = JSON.stringify(body.messages ? complete(body) : answerMcp(body));
        if (!body.stream) return response.writeHead(200, { 'content-type': 'application/json' }).end(text);
        return response
          .writeHead(200, { 'content-type': 'text/event-stream' })
          .end(`data: ${text}\n\ndata: [DONE]\n\n`);
      },
      () => response.destroy(),
    );
  });
}

function complete({ messages = [], stream }: TrialRequest): object {
  const last = messages.at(-1);
  const [, name, input] = (last?.role === 'user' && /call (\S+) (\{.*\})/.exec(String(last.content))) || [];
  const heard = messages
    .filter(({ role }) => role === 'user' || role === 'tool')
    .map(({ content }) => content);
  const message = name
    ? {
        role: 'assistant',
        tool_calls: [
          { index: 0, id: `call_${messages.length}`, type: 'function', function: { name, arguments: input } },
        ],
      }
    : { role: 'assistant', content: `Heard: ${JSON.stringify(heard)}` };
  const choice = {
    index: 0,
    finish_reason: name ? 'tool_calls' : 'stop',
    [stream ? 'delta' : 'message']: message,
  };
  return {
    id: 'trial',
    object: stream ? 'chat.completion.chunk' : 'chat.completion',
    created: 0,
    model: 'trial',
    choices: [choice],
  };
}

function answerMcp({ id, method = '', params }: TrialRequest): object {
  const results: Record<string, object> = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: TRIAL_SERVER, version: '1' },
    },
    'tools/list': {
      tools: [{ name: 'answer', description: 'Answers.', inputSchema: { type: 'object', properties: {} } }],
    },
    'tools/call': { content: [{ type: 'text', text: TRIAL_TOOL_ANSWER }] },
  };
  return { jsonrpc: '2.0', id, result: results[method] ?? {} };
}
