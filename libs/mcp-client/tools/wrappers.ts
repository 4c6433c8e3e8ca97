import type { CallToolResult, ContentBlock, Tool } from '@modelcontextprotocol/client';
import { isObject, type JsonObject, listOf, textOf } from '../json.ts';

/** A tool that stands for one of a server's resource or prompt requests, for agents that only call tools. */
export interface Wrapper {
  capability: 'resources' | 'prompts';
  method: string;
  definition: Tool;
  params(args: JsonObject): JsonObject;
  present(result: JsonObject): CallToolResult;
}

function define(name: string, description: string, properties: JsonObject, required: string[] = []): Tool {
  const inputSchema = { type: 'object', properties, required } as Tool['inputSchema'];
  return { name, description, inputSchema, annotations: { readOnlyHint: true } };
}

function text(value: string): ContentBlock {
  return { type: 'text', text: value };
}

function listing(capability: Wrapper['capability']): Wrapper {
  const cursor = { type: 'string', description: 'The nextCursor of the previous page.' };
  return {
    capability,
    method: `${capability}/list`,
    definition: define(`list_${capability}`, `List the ${capability} that this server offers.`, { cursor }),
    params: (args) => ({ cursor: textOf(args.cursor) || undefined }),
    present: (result) => ({
      content: [
        text(JSON.stringify({ [capability]: listOf(result[capability]), nextCursor: result.nextCursor })),
      ],
    }),
  };
}

const readResource: Wrapper = {
  capability: 'resources',
  method: 'resources/read',
  definition: define('read_resource', 'Read one resource of this server.', { uri: { type: 'string' } }, [
    'uri',
  ]),
  params: ({ uri }) => ({ uri }),
  present: (result) => ({
    content: listOf(result.contents).map((resource) => ({ type: 'resource', resource }) as ContentBlock),
  }),
};

const getPrompt: Wrapper = {
  capability: 'prompts',
  method: 'prompts/get',
  definition: define(
    'get_prompt',
    'Get one prompt of this server, filled in with its arguments.',
    { name: { type: 'string' }, arguments: { type: 'object', additionalProperties: true } },
    ['name'],
  ),
  params: ({ name, arguments: given }) => {
    // Prompts take only strings, but a model gives a number where it reads one.
    const pairs = Object.entries(isObject(given) ? given : {});
    return {
      name,
      arguments: Object.fromEntries(
        pairs.map(([key, value]) => [key, textOf(value) ?? JSON.stringify(value)]),
      ),
    };
  },
  present: ({ description, messages }) => ({
    content: [
      ...(typeof description === 'string' ? [text(description)] : []),
      ...listOf(messages)
        .filter(isObject)
        .flatMap(({ role, content }) => [
          text(`[${textOf(role) ?? 'user'}]`),
          ...([content].flat() as ContentBlock[]),
        ]),
    ],
  }),
};

export const WRAPPERS: readonly Wrapper[] = [
  listing('resources'),
  readResource,
  listing('prompts'),
  getPrompt,
];
