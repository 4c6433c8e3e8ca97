import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { invalid } from '#errors';
import {
  type Caller,
  errorResult,
  explainToBot,
  type McpEndpoint,
  type McpEndpointSource,
  mcpEndpointSources,
  textResult,
  ToolRow,
} from '#helper';
import { Extends, Log } from '#platform';
import { Meter } from '#usage';
import { ToolProviderClient } from '../providers/provider-client.ts';
import { ProviderStore } from '../providers/provider-store.ts';
import { search } from '../providers/search.ts';
import { requireToolset } from '../switches.ts';
import { PageAccess } from './page-access.ts';

/** No connection's alias can have a dot. */
export const SEARCH_ENDPOINT = 'roost.search';

const Input = z.object({
  query: z.string().trim().min(1).max(400),
  limit: z.coerce.number().int().min(1).default(5),
});

/** Answers Hermes's `web_search`. */
@Extends(mcpEndpointSources)
export class SearchEndpoint implements McpEndpointSource, McpEndpoint {
  constructor(
    private readonly providers: ProviderStore,
    private readonly client: ToolProviderClient,
    private readonly meter: Meter,
    private readonly access: PageAccess,
    private readonly log: Log,
  ) {}

  find(_: Caller, name: string): Promise<McpEndpoint | undefined> {
    return Promise.resolve(name === SEARCH_ENDPOINT ? this : undefined);
  }

  /** Hermes brings its own definition. */
  listTools(): Promise<Tool[]> {
    return Promise.resolve([]);
  }

  async callTool(caller: Caller, _name: string, input: unknown): Promise<CallToolResult> {
    const row = new ToolRow(caller.run, { name: 'web_search', input });
    const result = await this.search(caller, input).then(textResult, (error: unknown) =>
      errorResult(explainToBot(error, caller, this.log)),
    );
    row.finish(result);
    return result;
  }

  /** It runs on when the bot hangs up, so that what the provider bills is always charged. */
  private async search(caller: Caller, input: unknown): Promise<string> {
    await requireToolset(caller.bot, 'search');
    const request = Input.safeParse(input);
    if (!request.success)
      throw invalid('invalid_arguments', z.prettifyError(request.error), 'Correct the arguments.');
    const provider = await this.providers.require('search');
    const results = await this.access.searching(caller, () =>
      this.meter.charge(caller, { label: 'Web search', dollars: provider.dollars }, () =>
        search(this.client, provider, request.data),
      ),
    );
    // Scripts that the bot writes expect Hermes's shape.
    return JSON.stringify({ success: true, data: { web: results } });
  }
}
