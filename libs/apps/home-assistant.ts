import { z } from 'zod';
import { forbidden, invalid, unavailable } from '#errors';
import type { Guard } from '#net';
import { type App, callDeadline, createApp, toolsOn } from './app.ts';
import { jsonResult } from './results.ts';
import { callService, type ServiceContext } from './service/request.ts';

export interface HomeAssistant {
  url: string;
  token: string;
}

/** Their services run any command or request on the Home Assistant machine. */
const REFUSED_DOMAINS = new Set([
  'shell_command',
  'command_line',
  'python_script',
  'pyscript',
  'hassio',
  'rest_command',
]);

const tool = toolsOn<ServiceContext>();
const Word = z.string().regex(/^[a-z][a-z\d_]{0,99}$/);
const EntityId = z.string().regex(/^[a-z][a-z\d_]{0,99}\.[a-z\d_]{1,200}$/);
const Fields = z.record(z.string(), z.unknown());
const State = z.looseObject({ entity_id: z.string(), state: z.string(), attributes: Fields.default({}) });
const Described = z.object({ description: z.string().optional(), fields: Fields.default({}) });
const Services = z.array(z.object({ domain: z.string(), services: z.record(z.string(), Described) }));

async function ask<T>(
  context: ServiceContext,
  schema: z.ZodType<T>,
  path: string,
  body?: object,
): Promise<T> {
  const request = body
    ? { method: 'POST', body: JSON.stringify(body), content_type: 'application/json' }
    : { method: 'GET' };
  const { status, bytes } = await callService(context, { ...request, path: `/api/${path}` });
  if (status === 401)
    throw forbidden(
      'sign_in_required',
      'Home Assistant refused the token.',
      'The owner must enter a new long-lived access token.',
    );
  if (status >= 300)
    throw invalid(
      'service_refused',
      `Home Assistant answered ${status}: ${bytes.toString('utf8', 0, 300)}`,
      'Check the names and the address.',
    );
  try {
    return schema.parse(JSON.parse(bytes.toString()));
  } catch {
    const code = body ? 'outcome_unknown' : 'service_unreadable';
    throw unavailable(code, 'The answer was not from the API of Home Assistant.', 'Check the address.');
  }
}

function fieldsOf(data: string | Record<string, unknown> | undefined): Record<string, unknown> {
  try {
    return Fields.parse(typeof data === 'string' ? JSON.parse(data.trim() || '{}') : (data ?? {}));
  } catch {
    throw invalid('invalid_arguments', 'data is not a JSON object.', 'Write it like {"brightness": 255}.');
  }
}

const brief = ({ entity_id, state, attributes }: z.infer<typeof State>): object => ({
  entity_id,
  state,
  name: attributes.friendly_name,
});

/** The names and arguments are those of Hermes's own tools, which these answer. */
const tools = [
  tool({
    name: 'ha_list_entities',
    description: 'List entities and their states, of one domain or with an area in their name.',
    effect: 'read',
    input: z.object({ domain: z.string().optional(), area: z.string().optional() }),
    async run({ domain, area = '' }, context) {
      const found = (await ask(context, z.array(State), 'states')).filter(
        ({ entity_id, attributes }) =>
          (!domain || entity_id.startsWith(`${domain}.`)) &&
          JSON.stringify([attributes.friendly_name, attributes.area])
            .toLowerCase()
            .includes(area.toLowerCase()),
      );
      return jsonResult({ count: found.length, entities: found.map(brief) });
    },
  }),
  tool({
    name: 'ha_get_state',
    description: "Get one entity's state and attributes.",
    effect: 'read',
    input: z.object({ entity_id: EntityId }),
    run: async ({ entity_id }, context) => jsonResult(await ask(context, State, `states/${entity_id}`)),
  }),
  tool({
    name: 'ha_list_services',
    description: 'List the services that can be called, with their fields.',
    effect: 'read',
    input: z.object({ domain: z.string().optional() }),
    async run({ domain }, context) {
      const offered = (await ask(context, Services, 'services')).filter(
        (each) => !REFUSED_DOMAINS.has(each.domain),
      );
      const names = offered.map((each) => ({ domain: each.domain, services: Object.keys(each.services) }));
      return jsonResult({ domains: domain ? offered.filter((each) => each.domain === domain) : names });
    },
  }),
  tool({
    name: 'ha_call_service',
    description: 'Call a service, such as light.turn_on.',
    effect: 'write',
    input: z.object({
      domain: Word,
      service: Word,
      entity_id: EntityId.optional(),
      data: z.union([z.string(), Fields]).optional(),
    }),
    async run({ domain, service, entity_id, data }, context) {
      if (REFUSED_DOMAINS.has(domain))
        throw forbidden(
          'service_refused',
          `The services of ${domain} can run anything.`,
          'Ask the owner to wrap one in a script.',
        );
      const body = { ...fieldsOf(data), ...(entity_id && { entity_id }) };
      const changed = await ask(context, z.array(State), `services/${domain}/${service}`, body);
      return jsonResult({ service: `${domain}.${service}`, changed: changed.map(brief) });
    },
  }),
];

function contextOf({ url, token }: HomeAssistant, guard: Guard, cancel?: AbortSignal): ServiceContext {
  const credential = { headers: { authorization: `Bearer ${token}` } };
  const baseUrl = url.replace(/\/api\/?$/, '');
  const service = { title: 'Home Assistant', baseUrl, credential: () => Promise.resolve(credential) };
  return { service, guard, signal: callDeadline(cancel) };
}

export function homeAssistantApp(home: HomeAssistant, guard: Guard): App {
  return createApp('home-assistant', tools, (work, cancel) => work(contextOf(home, guard, cancel)));
}

export async function checkHomeAssistant(home: HomeAssistant, guard: Guard): Promise<void> {
  await ask(contextOf(home, guard), z.object({ version: z.string() }), 'config');
}
