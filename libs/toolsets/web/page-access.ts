import { Injectable } from '@nestjs/common';
import { type Caller, networkGates } from '#helper';
import { Extensions } from '#platform';
import type { SearchResult } from '../providers/search.ts';

/** The bot's network rules, as they bear on searching and on reading pages. */
@Injectable()
export class PageAccess {
  constructor(private readonly extensions: Extensions) {}

  searching(_: Caller, search: () => Promise<SearchResult[]>): Promise<SearchResult[]> {
    return search();
  }

  async check(caller: Caller, url: URL): Promise<void> {
    const port = Number(url.port) || (url.protocol === 'https:' ? 443 : 80);
    for (const gate of this.extensions.of(networkGates)) await gate.check(caller, url.hostname, port);
  }
}
