import { Injectable } from '@nestjs/common';
import type { Caller } from '#helper';
import { NetworkAccess } from '#network-rules';
import type { SearchResult } from '../providers/search.ts';

/** The bot's network rules, as they bear on searching and on reading pages. */
@Injectable()
export class PageAccess {
  constructor(private readonly network: NetworkAccess) {}

  async searching(caller: Caller, search: () => Promise<SearchResult[]>): Promise<SearchResult[]> {
    await this.network.checkSearch(caller);
    const results = await search();
    this.network.noteSearchResults(
      caller,
      results.map(({ url }) => url),
    );
    return results;
  }

  /** The check for one page, and for each redirect on the way to it. */
  checkerFor(caller: Caller): (url: URL) => Promise<void> {
    let previous: URL | undefined;
    return async (url) => {
      await this.network.checkAddress(caller, url, previous);
      previous = url;
    };
  }
}
