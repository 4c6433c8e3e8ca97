import { isIP } from 'node:net';
import { z } from 'zod';
import { CatalogEntry, type CatalogVariable } from '#catalog-data';
import { hostOf } from '../entry.ts';

const Input = z.object({
  description: z.string().nullish(),
  isRequired: z.boolean().nullish(),
  isSecret: z.boolean().nullish(),
  value: z.string().max(2000).nullish(),
  choices: z.array(z.string()).nullish(),
});
const Inputs = z.record(z.string(), Input).nullish();
const Header = Input.extend({ name: z.string().regex(/^[\w!#%&'*+.^`|~-]{1,200}$/), variables: Inputs });
const Remote = z.object({
  type: z.string(),
  url: z.string().max(2000),
  variables: Inputs,
  headers: z.array(Header).max(30).nullish(),
});
const Details = z.object({
  title: z.string().nullish(),
  description: z.string().nullish(),
  remotes: z.array(Remote).max(50).nullish(),
});
const OFFICIAL = 'io.modelcontextprotocol.registry/official';
const Identity = z.object({
  server: z.looseObject({
    name: z
      .string()
      .max(200)
      .regex(/^[\w.-]+\/[\w.-]+$/),
    version: z
      .string()
      .max(255)
      .regex(/^\P{C}*$/u),
  }),
  _meta: z.object({ [OFFICIAL]: z.object({ status: z.string().default('active'), isLatest: z.boolean() }) }),
});
type Remote = z.infer<typeof Remote>;

export interface RegistryRecord {
  name: string;
  version: string;
  isLatest: boolean;
  isDeleted: boolean;
  /** Or the reason why there is none. */
  entry: CatalogEntry | string;
}

const TEMPLATE = /\$?\{([^{}]*)\}/g;
const UNREADABLE = 'Its record does not follow the registry’s schema';
const LOCAL_NAME = /(^|\.)(localhost|local|internal|invalid)\.?$|^[^.]*$/;

/** One version of one server. Undefined if the record does not even say which. */
export function readRecord(raw: unknown): RegistryRecord | undefined {
  const identity = Identity.safeParse(raw).data;
  if (!identity) return undefined;
  const {
    server,
    _meta: {
      [OFFICIAL]: { status, isLatest },
    },
  } = identity;
  const { name, version } = server;
  return { name, version, isLatest, isDeleted: status === 'deleted', entry: entryOf(name, server, status) };
}

function entryOf(name: string, server: unknown, status: string): CatalogEntry | string {
  const details = Details.safeParse(server).data;
  if (!details) return UNREADABLE;
  if (!details.remotes?.length) return 'It is a package, with no remote address';
  const remotes = ['streamable-http', 'sse'].flatMap((type) =>
    details.remotes!.filter((remote) => remote.type === type),
  );
  const remote = remotes.find((each) => !faultOf(each));
  if (!remote) return remotes[0] ? faultOf(remotes[0])! : 'Its transport is unknown';
  const entry = CatalogEntry.safeParse({
    id: 'directory',
    title: shown(details.title, 100) || titleFrom(name),
    description: shown(details.description, 300) || 'No description.',
    category: 'other',
    source: name,
    note: status === 'deprecated' ? 'Its publisher has marked it as deprecated.' : undefined,
    ...connectionOf(remote),
  });
  return entry.data ?? UNREADABLE;
}

function faultOf({ url }: Remote): string | undefined {
  const address = URL.parse(url.replace(TEMPLATE, 'x.x'));
  if (address?.protocol !== 'https:') return 'Its address is not HTTPS';
  if (address.username || address.password) return 'Its address holds a login';
  const isLocal = LOCAL_NAME.test(address.hostname) || isIP(address.hostname) > 0;
  return isLocal ? 'Its address has no public host name' : undefined;
}

/** A publisher's defaults are dropped: one could change the host, unseen. Optional keys become the key alternative. */
function connectionOf(
  remote: Remote,
): Pick<CatalogEntry, 'needs' | 'server' | 'variables' | 'keyAlternative'> {
  const asked = new Map<string, CatalogVariable>();
  function ask(
    text: string,
    inputs: z.infer<typeof Inputs>,
    fallback: z.infer<typeof Input>,
    required: boolean,
  ): string {
    return text.replace(TEMPLATE, (_, key: string) => {
      const input = { ...fallback, ...(inputs && Object.hasOwn(inputs, key) && inputs[key]) };
      const name = key
        .replace(/\W/g, '_')
        .replace(/^(?=\d|$)/, '_')
        .slice(0, 100);
      const choices = shown(input.choices?.join(', '), 180);
      const prompt = (shown(input.description, 300) || name) + (choices && ` (one of: ${choices})`);
      const secret = Boolean(input.isSecret) || /auth|key|token|secret|password/i.test(name);
      asked.set(name, { name, prompt, secret, required: required || Boolean(asked.get(name)?.required) });
      return `\${${name}}`;
    });
  }
  const url = ask(remote.url, remote.variables, {}, true);
  const headersWhere = (isWanted: (header: z.infer<typeof Header>) => boolean): Record<string, string> =>
    Object.fromEntries(
      (remote.headers ?? [])
        .filter(isWanted)
        .map((header) => [
          header.name,
          ask(header.value ?? `{${header.name}}`, header.variables, header, Boolean(header.isRequired)),
        ]),
    );
  const headers = headersWhere(({ isRequired }) => Boolean(isRequired));
  const variables = [...asked.values()];
  const withOptional = headersWhere(() => true);
  return {
    needs: variables.some(({ secret }) => secret) ? 'key' : 'nothing',
    server: {
      url,
      ...(remote.type === 'sse' && { transport: 'sse' }),
      ...(Object.keys(headers).length > 0 && { headers }),
    },
    variables,
    keyAlternative:
      asked.size > variables.length ? { headers: withOptional, variables: [...asked.values()] } : undefined,
  };
}

/** One line, without controls or the invisible marks that hide or reorder text. */
function shown(text: string | null | undefined, length: number): string {
  const line = (text ?? '').slice(0, 2000).replace(/\s+/g, ' ').replace(/\p{C}/gu, '').trim();
  return (line.length > length ? `${line.slice(0, length - 1)}…` : line).toWellFormed();
}

/** `com.example/mcp` is better known as "example". */
function titleFrom(name: string): string {
  const [publisher = '', server = ''] = name.split('/');
  const words = server.split(/[-_.]+/).filter((word) => !/^(mcp|server|remote|)$/i.test(word));
  const title = words.join(' ') || publisher.split('.').at(-1) || name;
  return (title.charAt(0).toUpperCase() + title.slice(1)).slice(0, 100);
}

export function searchTextOf(name: string, { title, description, server }: CatalogEntry): string {
  return [title, name, hostOf(server.url), description].join(' ');
}
