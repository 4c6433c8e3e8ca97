import { randomUUID } from 'node:crypto';
import type { ChatRequest } from '../chat-request.ts';
import { parseJson } from '#mcp-client';

export const SAMPLE_APP = 'roost_sample';

const SCENES = [
  { cue: /calendar|meeting|agenda|event/i, tool: 'list_events', lead: 'The sample calendar has:' },
  { cue: /task|to-?do/i, tool: 'list_tasks', lead: 'The sample task list has:' },
  { cue: /mail|inbox/i, tool: 'list_mail', lead: 'The sample inbox has:' },
];

const INTRODUCTION = `I am Roost's demo model: a script, not an AI. I look for a few words and call a sample app with made-up data. Try:

- What is on my calendar?
- Which tasks are open?
- Is there new mail?

The agent, its sandbox and the tool calls are real. I cannot answer anything else or use your own connections. For that, this bot needs a real model: the operator adds one under Admin, Models, and you can pick it in the bot's settings.`;

type Message = ChatRequest['messages'][number];

/** The body that a provider would send. */
export function demoAnswer(request: ChatRequest): string {
  const message = { role: 'assistant', ...nextStep(request) };
  const choice = { index: 0, finish_reason: 'tool_calls' in message ? 'tool_calls' : 'stop' };
  const head = { id: randomUUID(), created: Math.floor(Date.now() / 1000), model: 'demo' };
  if (!request.stream)
    return JSON.stringify({ ...head, object: 'chat.completion', choices: [{ ...choice, message }] });
  return `data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', choices: [{ ...choice, delta: message }] })}\n\n`;
}

function nextStep({ messages, tools }: ChatRequest): object {
  // Only the newest message counts, not the earlier turns that Roost may have put before it.
  const prompt = textOf(messages.findLast(({ role }) => role === 'user'));
  const asked = /\[From [^\n]*\]\n(?![^]*\[From )([^]*)/.exec(prompt)?.[1] ?? '';
  const scene = SCENES.find(({ cue }) => cue.test(asked));
  if (!scene) return { content: INTRODUCTION };

  const last = messages.at(-1);
  if (last?.role === 'tool') {
    const { result } = (parseJson(/\{.*\}/s.exec(textOf(last))?.[0] ?? '') ?? {}) as { result?: unknown };
    if (typeof result !== 'string') return { content: 'The sample app did not answer.' };
    return {
      content: `${scene.lead}\n\n${result}\n\nThe data is made up and this reply is scripted. The tool call was real.`,
    };
  }
  const name = `mcp__${SAMPLE_APP}__${scene.tool}`;
  // With many tools, Hermes offers them only through `tool_call`.
  const call = tools?.some((tool) => tool.function.name === name)
    ? { name, arguments: '{}' }
    : { name: 'tool_call', arguments: JSON.stringify({ name, arguments: {} }) };
  return { tool_calls: [{ index: 0, id: `call_${randomUUID()}`, type: 'function', function: call }] };
}

function textOf(message: Message | undefined): string {
  const content = message?.content ?? '';
  return typeof content === 'string'
    ? content
    : content.map((part) => (part.type === 'text' ? part.text : '')).join('\n');
}
