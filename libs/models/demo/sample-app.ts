import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import { notFound } from '#errors';
import {
  type Caller,
  type McpEndpoint,
  type McpEndpointSource,
  mcpEndpointSources,
  textResult,
  ToolRow,
} from '#helper';
import { Extends } from '#platform';
import { ModelStore } from '../model-store.ts';
import { DEMO } from '../providers.ts';
import { SAMPLE_APP } from './demo-model.ts';

const LISTS = [
  {
    name: 'list_events',
    description: "Today's events in the sample calendar.",
    items: ['09:30 Team check-in', '12:30 Lunch with a supplier', '15:00 Budget review'],
  },
  {
    name: 'list_tasks',
    description: 'The open tasks in the sample list.',
    items: ['Send the invoice (due today)', 'Renew the domain (due on Friday)'],
  },
  {
    name: 'list_mail',
    description: 'The unread mail in the sample inbox.',
    items: ['Billing: Your receipt', 'A colleague: Notes for the budget review'],
  },
];

/** The made-up app that bots on the demo model can call. */
@Extends(mcpEndpointSources)
export class SampleApp implements McpEndpointSource, McpEndpoint {
  constructor(private readonly models: ModelStore) {}

  async find({ bot }: Caller, name: string): Promise<McpEndpoint | undefined> {
    return name === SAMPLE_APP && (await this.models.of(bot)).provider === DEMO ? this : undefined;
  }

  listTools(): Promise<Tool[]> {
    return Promise.resolve(
      LISTS.map(({ name, description }) => ({
        name,
        description,
        inputSchema: { type: 'object', properties: {} },
      })),
    );
  }

  callTool({ run }: Caller, name: string, input: Record<string, unknown>): Promise<CallToolResult> {
    const list = LISTS.find((candidate) => candidate.name === name);
    if (!list) return Promise.reject(notFound('tool'));
    const result = textResult(list.items.map((item) => `- ${item}`).join('\n'));
    new ToolRow(run, { name, input }).finish(result);
    return Promise.resolve(result);
  }
}
