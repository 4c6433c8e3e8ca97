import { z } from 'zod';
import type { Charge, Settle, Use } from '#usage';
import { BYTES_PER_TOKEN, type Outgoing } from './chat-request.ts';
import type { Model } from './model.ts';
import { DEMO } from './providers.ts';
import type { Reply } from './reply.ts';

const Count = z.int32().min(0);
const Detail = Count.catch(0);

const ReportedUsage = z.object({
  // Some servers send zeros in place of nothing.
  prompt_tokens: Count.positive(),
  completion_tokens: Count,
  total_tokens: Detail,
  prompt_tokens_details: z.object({ cached_tokens: Count }).catch({ cached_tokens: 0 }),
  prompt_cache_hit_tokens: Detail,
});

function priced(
  { prices, provider }: Model,
  inputTokens: number,
  outputTokens: number,
  cachedTokens = 0,
): Use {
  const tokens = { inputTokens, cachedTokens, outputTokens };
  if (!prices) return { ...tokens, micros: provider === DEMO ? 0 : null };
  // Dollars per million tokens are millionths of a dollar per token.
  const input =
    (inputTokens - cachedTokens) * prices.input + cachedTokens * (prices.cachedInput ?? prices.input);
  return { ...tokens, micros: Math.round(input + outputTokens * prices.output) };
}

export function chargeFor(model: Model, { inputTokens, maxOutputTokens }: Outgoing): Charge {
  return {
    label: model.label,
    included: model.source === 'included',
    most: priced(model, inputTokens.most, maxOutputTokens),
    presumed: priced(model, inputTokens.likely, maxOutputTokens),
  };
}

export function usedBy(model: Model, outgoing: Outgoing, reply: Reply): Parameters<Settle>[0] {
  if (!reply.billable) return undefined;
  const usage = ReportedUsage.safeParse(reply.usage).data;
  if (usage) {
    const cached = Math.min(
      usage.prompt_tokens,
      usage.prompt_tokens_details.cached_tokens || usage.prompt_cache_hit_tokens,
    );
    // Some providers count reasoning only in the total.
    const output = Math.max(usage.completion_tokens, usage.total_tokens - usage.prompt_tokens);
    return { ...priced(model, usage.prompt_tokens, output, cached), estimated: false };
  }
  // An estimate can be too low, and a bot must not be able to choose one.
  if (reply.abandoned) return { ...chargeFor(model, outgoing).most, estimated: true };
  // A provider may finish, and charge for, an unstreamed reply that nobody waits for.
  const unseen = !outgoing.request.stream && !reply.finished;
  const output = unseen ? Infinity : Math.ceil(reply.outputBytes / BYTES_PER_TOKEN);
  return {
    ...priced(model, outgoing.inputTokens.likely, Math.min(output, outgoing.maxOutputTokens)),
    estimated: true,
  };
}
