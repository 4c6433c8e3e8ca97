import type { MailLogin, ServiceSettings } from '#app-connections';
import { MAIL_PRESETS, presetFor } from '#apps';
import {
  type CatalogEntry,
  type CatalogVariable,
  type ServiceEntry,
  tidyValue,
  withKeyAlternative,
} from '#catalog-data';
import { type ConnectionDraft, draftFromEntry } from '#connections';
import type { Installation, MailDetails } from '#contracts/catalog';
import { invalid } from '#errors';
import { SANDBOX_WORK_DIR } from '#hermes';
import { expand, variablesFrom, variablesIn } from '#mcp-client';
import type { Definition } from './entry.ts';

type Values = Record<string, string>;
const DATABASE_PORTS: Values = { 'postgres:': '5432', 'postgresql:': '5432', 'mysql:': '3306' };

/** An entry and the customer's answers, as a connection. */
export async function draftOf(
  name: string,
  definition: Definition,
  request: Installation,
): Promise<ConnectionDraft> {
  if ('server' in definition)
    return serverDraft(
      name,
      request.useKey ? withKeyAlternative(definition) : definition,
      request.values ?? {},
    );
  if ('service' in definition)
    return { name, kind: 'service', kindSettings: serviceSettings(name, definition, request.values ?? {}) };
  return {
    name,
    kind: definition.app,
    kindSettings: definition.app === 'mail' ? mailLogin(request.mail) : {},
  };
}

async function serverDraft(name: string, entry: CatalogEntry, given: Values): Promise<ConnectionDraft> {
  const values = answers(entry.variables, given, entry.server);
  const { headers, env } = entry.server;
  const server = { ...entry.server, headers: answered(headers, values), env: answered(env, values) };
  const draft = await draftFromEntry(name, JSON.parse(JSON.stringify(server)), { variables: values });
  const valuesWhere = (is: (variable: CatalogVariable) => boolean): string[] =>
    entry.variables.filter(is).flatMap((variable) => values[variable.name] ?? []);
  const forwards = valuesWhere(({ role }) => role === 'database').map(databaseHost);
  return {
    ...draft,
    server: { ...draft.server, ...(forwards.length > 0 && { forwards }) },
    secrets: valuesWhere(({ secret }) => secret),
  };
}

function serviceSettings(
  title: string,
  { service, variables }: ServiceEntry,
  given: Values,
): ServiceSettings {
  const chosen = variablesFrom(answers(variables, given, {}));
  // The customer may choose the header's name too.
  const named = Object.entries(service.credential.headers ?? {}).map(
    ([name, value]) => [expand(name, chosen), value] as const,
  );
  const headers = Object.fromEntries(named);
  const values = answers(variables, given, { url: service.url, headers });
  const credential = {
    headers: answered(headers, values),
    query: answered(service.credential.query, values),
  };
  return {
    ...expand(
      { baseUrl: service.url, notes: service.notes, headers: service.headers, credential },
      variablesFrom(values),
    ),
    title,
  };
}

function mailLogin(details: MailDetails | undefined): MailLogin {
  if (!details)
    throw invalid('variable_required', 'Mail needs an address and an app password.', 'Give both.');
  const { provider, imap, smtp, ...login } = details;
  if (imap && smtp) return { ...login, imap, smtp };
  const preset = provider ? MAIL_PRESETS.find(({ id }) => id === provider) : presetFor(login.address);
  if (preset && !imap && !smtp) return { ...login, ...preset.settings };
  throw invalid(
    'mail_servers_unknown',
    `Roost does not know the servers for ${login.address}.`,
    'Choose your provider, or give both its IMAP and its SMTP server.',
  );
}

function answers(
  variables: CatalogVariable[],
  given: Values,
  place: Parameters<typeof tidyValue>[2],
): Values {
  const names = variables.map(({ name }) => name);
  const stray = Object.keys(given).find((name) => !names.includes(name));
  if (stray)
    throw invalid(
      'unknown_variable',
      `This entry does not use ${stray}.`,
      `It asks for: ${names.join(', ') || 'nothing'}.`,
    );
  return Object.fromEntries(
    variables.flatMap(({ name, prompt, required, role, default: fallback }) => {
      const value =
        role === 'working-folder' ? SANDBOX_WORK_DIR : variablesFrom(given)(name)?.trim() || fallback;
      if (!value && required)
        throw invalid('variable_required', `${name} is missing: ${prompt}`, 'Give a value for it.');
      return value ? [[name, tidyValue(value, name, place)]] : [];
    }),
  );
}

/** Without the pairs that depend on an optional question which was left open. */
function answered(pairs: Values | undefined, values: Values): Values | undefined {
  const isAnswered = ([, value]: [string, string]): boolean =>
    variablesIn(value).every((name) => Object.hasOwn(values, name));
  return pairs && Object.fromEntries(Object.entries(pairs).filter(isAnswered));
}

function databaseHost(address: string): string {
  const url = URL.parse(address);
  const port = url?.port || DATABASE_PORTS[url?.protocol ?? ''];
  if (url?.hostname && port) return `${url.hostname}:${port}`;
  throw invalid(
    'invalid_url',
    "The database's address names no host and port.",
    'Write it like postgresql://user:password@db.example.com/name.',
  );
}
