import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { unavailable } from '#errors';
import { describeNetworkError, Guard, readLimited } from '#net';
import { Settings } from '#platform';

const OFFICIAL = 'https://registry.modelcontextprotocol.io';
const Source = z.object({
  ROOST_REGISTRY_URL: z.union([z.literal('off'), z.url({ protocol: /^https?$/ })]).default(OFFICIAL),
});

/** The most that the API gives. */
export const PAGE_SIZE = 100;
const MAX_PAGE_BYTES = 10_000_000;
const REQUEST_MS = 30_000;

const RegistryPage = z.object({
  servers: z.array(z.unknown()).max(PAGE_SIZE).nullable(),
  metadata: z.object({ nextCursor: z.string().max(2000).nullish() }).optional(),
});

/** Reads the list of servers from the MCP Registry's API, version 0.1. */
@Injectable()
export class Registry {
  /** Undefined if the directory is switched off. */
  readonly url: string | undefined;
  private readonly guard: Guard;

  constructor(settings: Settings, guard: Guard) {
    const { ROOST_REGISTRY_URL: url } = settings.read(Source);
    this.url = url === 'off' ? undefined : url.replace(/\/$/, '');
    const { hostname, port, protocol } = new URL(this.url ?? OFFICIAL);
    // The operator chose that host, but not the places that it may redirect to.
    this.guard = guard.with({ privateHosts: [`${hostname}:${port || (protocol === 'http:' ? 80 : 443)}`] });
  }

  /** With `since`, every version that changed, deleted ones included. Without, each server's latest. */
  async page(
    since: Date | null,
    cursor: string | null,
    signal: AbortSignal,
  ): Promise<{ servers: unknown[]; nextCursor: string | null }> {
    const url = new URL(`${this.url}/v0.1/servers?limit=${PAGE_SIZE}`);
    if (since) url.searchParams.set('updated_since', since.toISOString());
    else url.searchParams.set('version', 'latest');
    if (cursor) url.searchParams.set('cursor', cursor);

    const { status, body } = await this.get(url, signal).catch((error: unknown) => {
      throw describeNetworkError(error, url);
    });
    const later = 'Roost tries again in a few minutes.';
    if (status !== 200) {
      const code = cursor && [400, 422].includes(status) ? 'cursor_refused' : 'registry_unavailable';
      throw unavailable(code, `${url.host} answered HTTP ${status}.`, later);
    }
    const page = RegistryPage.safeParse(await new Response(body).json().catch(() => undefined)).data;
    if (!page)
      throw unavailable(
        'registry_unreadable',
        `${url.host} did not answer with a list of servers.`,
        `Check ROOST_REGISTRY_URL. ${later}`,
      );
    return { servers: page.servers ?? [], nextCursor: page.metadata?.nextCursor || null };
  }

  private async get(url: URL, stopped: AbortSignal): Promise<{ status: number; body: Buffer }> {
    const signal = AbortSignal.any([stopped, AbortSignal.timeout(REQUEST_MS)]);
    const response = await this.guard.fetch(url, { signal, headers: { accept: 'application/json' } });
    return { status: response.status, body: await readLimited(response.body, MAX_PAGE_BYTES) };
  }
}
