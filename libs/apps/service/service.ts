import type { CallToolResult } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { invalid } from '#errors';
import type { Guard } from '#net';
import { type App, callDeadline, createApp, toolsOn } from '../app.ts';
import { Offset } from '../inputs.ts';
import { ERROR_CODE_KEY, excerpt, fileResult, textResult } from '../results.ts';
import { callService, type Service, type ServiceAnswer, type ServiceContext } from './request.ts';

const tool = toolsOn<ServiceContext>();
const Target = z.strictObject({
  path: z.string().max(4000).describe("Under the service's address, such as /items/7"),
  query: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
});

function withHead({ status, head }: ServiceAnswer, { content }: CallToolResult): CallToolResult {
  const failed = {
    isError: true,
    _meta: { [ERROR_CODE_KEY]: status === 401 ? 'sign_in_required' : 'service_refused' },
  };
  return { content: [{ type: 'text', text: head }, ...content], ...(status >= 400 && failed) };
}

export const serviceTools = [
  tool({
    name: 'read',
    description: 'Read with an HTTP GET from',
    effect: 'read',
    input: Target.extend({ offset: Offset }),
    async run({ offset, ...target }, context) {
      const answer = await callService(context, { method: 'GET', ...target });
      return withHead(answer, await fileResult({ name: 'response', ...answer }, { offset }));
    },
  }),
  tool({
    name: 'write',
    description: 'Send an HTTP request that may change something to',
    effect: 'destructive',
    input: Target.extend({
      method: z.enum(['POST', 'PUT', 'PATCH', 'DELETE']),
      body: z.string().max(1_000_000).optional(),
      content_type: z
        .string()
        .regex(/^[\w.+-]+\/[ -~]{1,200}$/)
        .default('application/json'),
    }),
    async run(request, context) {
      const answer = await callService(context, request);
      const advice = (): string => 'Do not repeat the write to see the rest.';
      return withHead(answer, textResult(excerpt(answer.bytes.toString(), 0, { advice })));
    },
  }),
];

/** Throws at once if the address is not one that a credential may be sent to. */
export function serviceApp(service: Service, guard: Guard): App {
  const base = guard.checkUrl(service.baseUrl);
  if (/[?#]/.test(base.href)) {
    throw invalid(
      'invalid_url',
      "A service's address cannot have a query or a fragment.",
      'Give a key as the credential, not in the address.',
    );
  }
  const about =
    `${service.title}, at ${base.href}. The credential is added for you.\n${service.notes ?? ''}`.trim();
  const tools = serviceTools.map((each) => ({ ...each, description: `${each.description} ${about}` }));
  return createApp('service', tools, (work, cancel) =>
    work({ service, guard, signal: callDeadline(cancel) }),
  );
}
