import { invalid, type RoostError } from '#errors';
import { hasPlaceholder } from './variables.ts';
import * as read from './written-values.ts';
import { isMapping, type Mapping } from './yaml-text.ts';

type Readers = Record<string, read.Reader<unknown>>;
type Fields<R extends Readers> = { [Key in keyof R]?: ReturnType<R[Key]> };

const TOOL_KEYS = { include: read.names, exclude: read.names, resources: read.flag, prompts: read.flag };

const OAUTH_KEYS = {
  client_id: read.trimmed,
  client_secret: read.trimmed,
  client_name: read.trimmed,
  client_metadata_url: read.trimmed,
  scope: (value, key) =>
    read
      .listOf((line) => [line.trim()])(value, key)
      .join(' '),
  flow: read.oneOf({
    browser: 'browser',
    authorization_code: 'browser',
    device: 'device',
    device_code: 'device',
  }),
  redirect_uri: read.trimmed,
  redirect_host: read.trimmed,
  redirect_port: read.port,
  token_endpoint_auth_method: read.oneOf({
    none: 'none',
    client_secret_post: 'client_secret_post',
    client_secret_basic: 'client_secret_basic',
  }),
  timeout: read.seconds,
} satisfies Readers;

const ENTRY_KEYS = {
  url: read.trimmed,
  transport: read.oneOf({
    http: 'http',
    streamable_http: 'http',
    streamable: 'http',
    remote: 'http',
    sse: 'sse',
    stdio: 'stdio',
    local: 'stdio',
  }),
  // Text copied from a web page can have no-break spaces, which no server takes for spaces.
  headers: (value, key) =>
    Object.fromEntries(
      Object.entries(read.pairs(value, key)).map(([name, text]) => [name, text.replaceAll('\u00a0', ' ')]),
    ),
  command: read.trimmed,
  args: read.listOf(read.words),
  env: read.pairs,
  cwd: read.trimmed,
  auth: read.oneOf({
    oauth: 'oauth',
    oauth2: 'oauth',
    header: 'header',
    bearer: 'header',
    api_key: 'header',
    none: 'none',
  }),
  oauth: (value, key): Fields<typeof OAUTH_KEYS> =>
    readFields(respell(read.mapping(value, key)), OAUTH_KEYS, 'oauth.'),
  enabled: read.flag,
  lazy: read.flag,
  timeout: read.seconds,
  connect_timeout: read.seconds,
  idle_timeout_seconds: read.seconds,
  max_lifetime_seconds: read.seconds,
  keepalive_interval: read.seconds,
  skip_preflight: read.flag,
  ssl_verify: (value, key) => read.asBoolean(value) ?? read.trimmed(value, key),
  client_cert: (value, key) =>
    Array.isArray(read.unstringed(value, key)) ? read.names(value, key) : read.trimmed(value, key),
  client_key: read.trimmed,
  tools: (value): Fields<typeof TOOL_KEYS> => readFields(value as Mapping, TOOL_KEYS, 'tools.'),
} satisfies Readers;

/** An entry in Hermes's own spelling, with its `${NAME}` placeholders and file paths still in it. Plain JSON. */
export type WrittenEntry = Fields<typeof ENTRY_KEYS>;

/** Other clients' names for the same things, and likely slips. */
const SYNONYMS = new Map(
  Object.entries({
    url: ['server_url', 'http_url', 'uri'],
    transport: ['type', 'transport_type'],
    headers: ['http_headers', 'header'],
    command: ['cmd'],
    args: ['arguments'],
    env: ['environment', 'envs'],
    enabled: ['enable'],
    timeout: ['tool_timeout_sec'],
    connect_timeout: ['startup_timeout_sec'],
    idle_timeout_seconds: ['idle_timeout'],
    max_lifetime_seconds: ['max_lifetime'],
    scope: ['scopes'],
    tools: ['tool'],
    include: ['include_tools', 'enabled_tools', 'allowed_tools'],
    exclude: ['exclude_tools', 'disabled_tools'],
  }).flatMap(([key, others]) => others.map((other) => [other, key])),
);
/** Hermes acts on these, and Roost has no use for them. */
export const HERMES_ONLY = ['sampling', 'elicitation', 'supports_parallel_tool_calls'];
const LABELS = ['description', 'name'];

function spell(key: string): string {
  const snake = key
    .trim()
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replaceAll('-', '_')
    .toLowerCase();
  return SYNONYMS.get(snake) ?? snake;
}

export function isEntryKey(key: string): boolean {
  return [ENTRY_KEYS, TOOL_KEYS, { disabled: true }].some((keys) => Object.hasOwn(keys, spell(key)));
}

export function looksLikeEntry(value: unknown): boolean {
  return (
    isMapping(value) &&
    Object.entries(value).some(([key, item]) => ['url', 'command'].includes(spell(key)) && !isMapping(item))
  );
}

export function entryError(name: string, problem: string, fix = 'Correct that entry.'): RoostError {
  return invalid('invalid_server_entry', `Server "${name}": ${problem}.`, fix);
}

/** A key with nothing under it counts as absent. */
function respell(written: Mapping): Mapping {
  const fields = new Map<string, unknown>();
  for (const [key, value] of Object.entries(written)) {
    if (value == null || value === '') continue;
    if (fields.has(spell(key)) && fields.get(spell(key)) !== value)
      throw new read.KeyProblem(`${spell(key)} is given twice, once as ${key}`);
    fields.set(spell(key), value);
  }
  return Object.fromEntries(fields);
}

function readFields<R extends Readers>(fields: Mapping, readers: R, prefix = ''): Fields<R> {
  const present = Object.entries(readers).filter(([key]) => fields[key] !== undefined);
  return Object.fromEntries(
    present.map(([key, reader]) => [key, reader(fields[key], prefix + key)]),
  ) as Fields<R>;
}

/** Moves what other clients keep elsewhere to where Hermes keeps it. */
function reshape(written: unknown): Mapping {
  const value = read.unstringed(written, 'the entry');
  if (typeof value === 'string' && (/^https?:\/\//i.test(value.trim()) || hasPlaceholder(value)))
    return { url: value };
  if (!isMapping(value)) throw new read.KeyProblem('it needs a url or a command, indented under its name');
  const { disabled, lifecycle, include, exclude, ...own } = respell(value);
  const fields: Mapping = { ...(isMapping(lifecycle) && respell(lifecycle)), ...own };
  if (isMapping(fields.transport)) Object.assign(fields, { transport: undefined }, respell(fields.transport));

  if (disabled !== undefined) {
    const off = read.asBoolean(disabled);
    if (off === undefined) throw new read.KeyProblem('disabled must be true or false');
    if (off) fields.enabled = false;
  }
  if (fields.oauth !== undefined && read.asBoolean(fields.oauth) !== false) fields.auth ??= 'oauth';
  if (read.asBoolean(fields.oauth) !== undefined) delete fields.oauth;

  const tools = read.unstringed(fields.tools, 'tools');
  const filter = {
    ...respell({ include, exclude }),
    ...respell(isMapping(tools) ? tools : { include: tools }),
  };
  // Ignoring a misspelt filter would expose the tools that it was meant to hide.
  const stray = Object.keys(filter).find((key) => !Object.hasOwn(TOOL_KEYS, key));
  if (stray) throw new read.KeyProblem(`tools.${stray} is not one of ${Object.keys(TOOL_KEYS).join(', ')}`);
  fields.tools = Object.keys(filter).length > 0 ? filter : undefined;

  // A whole command line, unless it starts like a path, which can hold spaces.
  const { command } = fields;
  if (
    Array.isArray(command) ||
    (typeof command === 'string' && /^(\[|"|[\w.-]+\s(?!.*\.exe$))/.test(command.trim()))
  ) {
    const [program, ...first] = ENTRY_KEYS.args(command, 'command');
    Object.assign(fields, {
      command: program,
      args: [...first, ...ENTRY_KEYS.args(fields.args ?? [], 'args')],
    });
  }
  return fields;
}

function checkWhole(entry: WrittenEntry): void {
  const refuse = (problem: string): never => {
    throw new read.KeyProblem(problem);
  };
  if (entry.url && entry.command) refuse('it has both a command and a url, and can have only one');
  if (!entry.url && !entry.command) refuse('it needs a url or a command');
  if (entry.url && entry.transport === 'stdio') refuse('transport stdio needs a command, not a url');
  if (entry.command && ['http', 'sse'].includes(entry.transport ?? ''))
    refuse(`transport ${entry.transport} needs a url`);
  if (
    entry.url &&
    !hasPlaceholder(entry.url) &&
    !(/^https?:\/\/\S+$/i.test(entry.url) && URL.canParse(entry.url))
  ) {
    refuse('url must be a whole address that starts with https:// or http://');
  }
  const { redirect_uri: redirectUri } = entry.oauth ?? {};
  if (redirectUri && !hasPlaceholder(redirectUri) && !URL.canParse(redirectUri))
    refuse('oauth.redirect_uri must be a whole address');
  if (entry.timeout === 0 || entry.connect_timeout === 0 || entry.oauth?.timeout === 0)
    refuse('a timeout must be more than 0');
  for (const [name, value] of Object.entries(entry.headers ?? {})) {
    if (/[^\t -~\xa0-\xff]/.test(value.trim()))
      refuse(`headers.${name} holds a line break or another character that a header cannot`);
  }
  if (entry.client_key && typeof entry.client_cert !== 'string')
    refuse('client_key goes with a client_cert that is one file');
  if (Array.isArray(entry.client_cert) && ![1, 2, 3].includes(entry.client_cert.length)) {
    refuse('client_cert must be a file, [cert, key] or [cert, key, passphrase]');
  }
}

function notesOn(entry: WrittenEntry, fields: Mapping): string[] {
  const unknown = (written: Mapping, known: Readers): string[] =>
    Object.keys(written).filter(
      (key) => !Object.hasOwn(known, key) && ![...HERMES_ONLY, ...LABELS].includes(key),
    );
  const oauthKeys = isMapping(fields.oauth) ? unknown(respell(fields.oauth), OAUTH_KEYS) : [];
  const notes = [...unknown(fields, ENTRY_KEYS), ...oauthKeys.map((key) => `oauth.${key}`)].map(
    (key) => `${key} is not a known setting, and is ignored.`,
  );
  if (entry.ssl_verify === false)
    notes.push('ssl_verify is false: anyone on the network can pose as this server.');
  if (entry.tools?.include?.length === 0) notes.push('tools.include is empty, so no tool is exposed.');
  if (entry.url && (entry.env || entry.args))
    notes.push('env and args are for commands, and a url ignores them.');
  if (Number(entry.timeout) >= 10_000)
    notes.push('timeout counts seconds. If you meant milliseconds, add "ms".');
  return notes;
}

/** Reads one entry as people and other clients write it. Reading the result again changes nothing. */
export function readEntry(name: string, written: unknown): { entry: WrittenEntry; notes: string[] } {
  try {
    const fields = reshape(written);
    const entry = readFields(fields, ENTRY_KEYS);
    checkWhole(entry);
    if (entry.transport === 'http' || entry.transport === 'stdio') delete entry.transport;
    return { entry, notes: notesOn(entry, fields) };
  } catch (error) {
    throw error instanceof read.KeyProblem ? entryError(name, error.message) : error;
  }
}
