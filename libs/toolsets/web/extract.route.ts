import type { IncomingMessage, ServerResponse } from 'node:http';
import { z } from 'zod';
import { invalid } from '#errors';
import { type Caller, explainToBot, type HelperRoute, helperRoutes, readJson, sendJson } from '#helper';
import { defuse, TOOL_PATHS } from '#hermes';
import { Guard } from '#net';
import { Extends, Log } from '#platform';
import { requireToolset } from '../switches.ts';
import { PageAccess } from './page-access.ts';
import { readPage } from './read-page.ts';

const MAX_PAGES = 10;
const Request = z.object({ urls: z.array(z.string().max(8000)).max(MAX_PAGES) });

/** Answers Hermes's `web_extract`, in the form of Tavily's API. */
@Extends(helperRoutes)
export class ExtractRoute implements HelperRoute {
  readonly prefix = `${TOOL_PATHS.web}/extract`;

  constructor(
    private readonly guard: Guard,
    private readonly access: PageAccess,
    private readonly log: Log,
  ) {}

  async handle(caller: Caller, request: IncomingMessage, response: ServerResponse): Promise<void> {
    await requireToolset(caller.bot, 'extraction');
    const urls = Request.safeParse(await readJson(request, 1)).data?.urls;
    if (!urls)
      throw invalid(
        'invalid_arguments',
        `urls must be a list of at most ${MAX_PAGES} addresses.`,
        'Correct it.',
      );
    const pages = await Promise.all(urls.map((url) => this.read(caller, url)));
    const answer = {
      results: pages.filter((page) => !('error' in page)),
      failed_results: pages.filter((page) => 'error' in page),
    };
    sendJson(response, 200, defuse(JSON.stringify(answer)));
  }

  private async read(caller: Caller, url: string): Promise<object> {
    try {
      const { title, text } = await readPage(this.guard, url, this.access.checkerFor(caller));
      return { url, title, raw_content: text };
    } catch (error) {
      const { message, fix } = explainToBot(error, caller, this.log);
      return { url, error: `${message} ${fix}` };
    }
  }
}
