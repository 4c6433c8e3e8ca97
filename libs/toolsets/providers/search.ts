import { z } from 'zod';
import { invalid, unavailable } from '#errors';
import type { ToolProviderClient } from './provider-client.ts';
import type { Provider } from './provider-store.ts';

export interface SearchResult {
  title: string;
  url: string;
  description: string;
}

/** Brave and Tavily give no more. */
const MAX_RESULTS = 20;
const BRAVE_MAX_WORDS = 50;

const Text = z
  .string()
  .nullish()
  .transform((text) => text?.slice(0, 2000) ?? '');
const Results = z.array(z.object({ title: Text, url: Text, content: Text, description: Text }));
const Flat = z.object({
  results: Results,
  // SearXNG's, each with its reason.
  unresponsive_engines: z.array(z.array(z.string())).optional().catch(undefined),
});
// Brave leaves `web` out when it found nothing.
const Brave = z.object({ type: z.literal('search'), web: Flat.nullish() });

export async function search(
  client: ToolProviderClient,
  provider: Provider,
  { query, limit, signal }: { query: string; limit: number; signal?: AbortSignal },
): Promise<SearchResult[]> {
  const count = Math.min(limit, MAX_RESULTS);
  const ask = async (): Promise<z.infer<typeof Flat> | null | undefined> => {
    if (provider.api === 'brave') {
      // Brave would answer 422, as it does for a wrong key.
      if (query.split(/\s+/).length > BRAVE_MAX_WORDS)
        throw invalid(
          'invalid_arguments',
          `A search can have at most ${BRAVE_MAX_WORDS} words.`,
          'Shorten it.',
        );
      const params = { q: query, count: String(count), text_decorations: 'false' };
      return (await client.json(provider, { path: '/res/v1/web/search', query: params, signal }, Brave)).web;
    }
    const request =
      provider.api === 'tavily'
        ? { body: { query, max_results: count } }
        : { query: { q: query, format: 'json' } };
    return client.json(provider, { path: '/search', signal, ...request }, Flat);
  };
  const { results = [], unresponsive_engines: failed = [] } = (await ask()) ?? {};
  // SearXNG answers 200 even when every engine has shut it out.
  if (results.length === 0 && failed.length > 0)
    throw unavailable(
      'provider_refused',
      `The search found nothing, but some engines did not answer (${failed
        .map((each) => each.join(': '))
        .join(', ')
        .slice(0, 500)}).`,
      "Try again later. If it lasts, the operator must check SearXNG's engines.",
    );
  return results
    .filter(({ url }) => url)
    .slice(0, count)
    .map(({ title, url, content, description }) => ({ title, url, description: content || description }));
}
