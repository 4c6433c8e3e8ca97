import { z } from 'zod';
import { CatalogEntry, type CatalogVariable } from '#catalog-data';
import { invalid } from '#errors';
import { variablesIn } from './variables.ts';
import { asBoolean } from './written-values.ts';
import { parseYaml } from './yaml-text.ts';

function manifestSchema() {
  const yes = z.preprocess((value) => asBoolean(value ?? true), z.boolean());
  const names = z.array(z.string()).nullish();
  const variable = z.object({
    name: z.string(),
    prompt: z.string().nullish(),
    required: yes.default(true),
    secret: yes.default(true),
    default: z.string().nullish(),
  });
  return z.object({
    manifest_version: z.literal('1', 'must be 1'),
    name: z.string(),
    description: z.string().trim(),
    source: z.string().nullish(),
    transport: z.discriminatedUnion('type', [
      z.object({
        type: z.enum(['http', 'sse']),
        url: z.string(),
        headers: z.record(z.string(), z.string()).nullish(),
      }),
      z.object({
        type: z.literal('stdio'),
        command: z.string(),
        args: names,
        env: z.record(z.string(), z.string()).nullish(),
      }),
    ]),
    auth: z
      .object({
        type: z.enum(['oauth', 'api_key', 'none']).nullish(),
        env: z.array(variable).nullish(),
        scopes: names,
      })
      .nullish(),
    tools: z.object({ default_enabled: names, default_excluded: names }).nullish(),
    install: z
      .object({ type: z.literal('git'), url: z.string(), ref: z.string(), bootstrap: names })
      .nullish(),
    post_install: z.string().trim().nullish(),
  });
}

type Manifest = z.infer<ReturnType<typeof manifestSchema>>;

/** A manifest can ask for a value without saying where it goes: to a command's environment, or into a bearer header. */
function serverOf(
  { transport, auth, tools }: Manifest,
  variables: CatalogVariable[],
): CatalogEntry['server'] {
  const unplaced = variables.filter(({ name }) => !variablesIn(transport).includes(name));
  const filter = tools?.default_enabled
    ? { include: tools.default_enabled }
    : tools?.default_excluded && { exclude: tools.default_excluded };
  const common = filter ? { tools: filter } : {};
  if (transport.type === 'stdio') {
    const env = {
      ...Object.fromEntries(
        unplaced.map(({ name, required }) => [name, `\${${name}${required ? '' : ':-'}}`]),
      ),
      ...transport.env,
    };
    return {
      command: transport.command,
      args: transport.args ?? [],
      ...(Object.keys(env).length > 0 && { env }),
      ...common,
    };
  }
  const key = auth?.type === 'api_key' ? unplaced.find(({ secret }) => secret) : undefined;
  const headers = transport.headers ?? (key && { Authorization: `Bearer \${${key.name}}` });
  return {
    url: transport.url,
    ...(transport.type === 'sse' && { transport: 'sse' }),
    ...(headers && { headers }),
    ...(auth?.type === 'oauth' && { auth: 'oauth' }),
    ...(auth?.type === 'oauth' && auth.scopes?.length ? { oauth: { scope: auth.scopes.join(' ') } } : {}),
    ...common,
  };
}

/** Reads one of Hermes's catalog manifests (`optional-mcps/NAME/manifest.yaml`) as a catalog entry. */
export function readManifest(text: string, label = 'The manifest'): CatalogEntry {
  function checked<T>(schema: z.ZodType<T>, value: unknown): T {
    const result = schema.safeParse(value);
    if (result.success) return result.data;
    const problems = result.error.issues
      .slice(0, 5)
      .map(({ path, message }) => `${path.join('.') || 'the text'}: ${message}`);
    throw invalid(
      'invalid_manifest',
      `${label} is not a valid manifest (${problems.join('; ')}).`,
      'Correct those fields.',
    );
  }
  const manifest = checked(manifestSchema(), parseYaml(text, label).value);
  const { name, auth, install } = manifest;
  const variables = (auth?.env ?? []).map((variable) => ({
    ...variable,
    prompt: variable.prompt || variable.name,
    default: variable.default || undefined,
  }));
  return checked(CatalogEntry, {
    id: name,
    title: name,
    description: manifest.description,
    category: 'other',
    needs: { oauth: 'sign-in', api_key: 'key', none: 'nothing' }[auth?.type ?? 'none'],
    server: serverOf(manifest, variables),
    variables,
    setup: install
      ? { repository: install.url, ref: install.ref, commands: install.bootstrap ?? [] }
      : undefined,
    note: manifest.post_install || undefined,
    source: manifest.source ?? '',
  });
}
