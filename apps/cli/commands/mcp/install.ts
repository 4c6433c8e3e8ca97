import { stringify } from 'yaml';
import { type CatalogEntry, tidyValue, withKeyAlternative } from '#catalog-data';
import { invalid, RoostError } from '#errors';
import { readEntry, readManifest, readText, type WrittenEntry } from '#mcp-client';
import { NEEDS } from './catalog.ts';
import { configure } from './configure.ts';
import type { Context } from './index.ts';
import { login } from './login.ts';
import { confirmReplacing, parsePairs, tokenFromStandardInput } from './questions.ts';
import type { CatalogRow, SignInChoices } from './target.ts';
import { botFlag } from './terminal.ts';

type InstallContext = Context<SignInChoices & { set?: string[]; tokenStdin?: boolean }>;

const MANIFEST_FILE = /\.ya?ml$/;

async function findEntry({ target }: Context, wanted: string): Promise<CatalogEntry> {
  const manifest = MANIFEST_FILE.test(wanted) ? await readText(wanted) : undefined;
  if (manifest !== undefined) return readManifest(manifest, wanted);
  const id = wanted.replace(/^official\//, '').toLowerCase();
  const entry = (await target.catalog(id)).find((each) => each.id.toLowerCase() === id);
  if (entry) return entry as CatalogRow & CatalogEntry;
  throw new RoostError({
    kind: 'not_found',
    code: 'no_such_entry',
    message: `"${wanted}" is not in the catalog.`,
    fix: 'Search it with `roost mcp catalog WORD`.',
  });
}

/** A personal key stands in for signing in when one is given, or where signing in would need a client of one's own. */
async function chooseVariant(
  { terminal, options }: InstallContext,
  entry: CatalogEntry,
): Promise<CatalogEntry> {
  if (entry.keyAlternative && (options.tokenStdin || options.set || entry.needs !== 'sign-in'))
    return withKeyAlternative(entry);
  if (entry.needs !== 'operator-setup') return entry;
  terminal.say(
    `${entry.title} registers no clients by itself. Create an OAuth client in its developer settings first.`,
  );
  const prefix = `MCP_${entry.id.toUpperCase().replaceAll('-', '_')}_CLIENT`;
  const oauth = {
    ...entry.server.oauth,
    client_id: `\${${prefix}_ID}`,
    client_secret: `\${${prefix}_SECRET}`,
    redirect_uri: 'http://localhost:8765/callback',
  };
  const variables = [
    { name: `${prefix}_ID`, prompt: 'Client id', secret: false, required: true },
    { name: `${prefix}_SECRET`, prompt: 'Client secret', secret: true, required: true },
  ];
  return { ...entry, server: { ...entry.server, oauth }, variables };
}

function show({ terminal }: Context, entry: CatalogEntry): void {
  terminal.say(`${entry.title}: ${entry.description}`, 'bold');
  terminal.say(`Needs: ${NEEDS[entry.needs]}\nSource: ${entry.source || 'not given'}\n`);
  terminal.say(stringify({ [entry.id]: entry.server }, { lineWidth: 0 }));
  if (entry.needs === 'vendor-approval')
    terminal.say(
      'This vendor admits only clients that it has approved, so signing in may be refused.',
      'yellow',
    );
  if (!entry.setup) return;
  const { repository, ref, commands } = entry.setup;
  terminal.say(
    [
      `Set-up fetches ${repository} at ${ref}, and runs there:`,
      ...commands.map((line) => `  $ ${line}`),
    ].join('\n'),
    'yellow',
  );
}

async function collectVariables(
  { target, terminal, options }: InstallContext,
  entry: CatalogEntry,
): Promise<Record<string, string>> {
  const values = parsePairs(options.set ?? [], '--set');
  const stray = Object.keys(values).find(
    (name) => !entry.variables.some((variable) => variable.name === name),
  );
  if (stray)
    throw invalid(
      'unknown_variable',
      `${entry.id} does not use ${stray}.`,
      `It asks for: ${entry.variables.map(({ name }) => name).join(', ') || 'nothing'}.`,
    );
  if (options.tokenStdin) {
    const secret = entry.variables.find((variable) => variable.secret && !values[variable.name]);
    if (!secret) throw invalid('unknown_variable', `${entry.id} takes no token.`, 'Leave out --token-stdin.');
    values[secret.name] = await tokenFromStandardInput();
  }
  for (const variable of entry.variables) {
    const { name, prompt, required } = variable;
    if (!values[name] && (await target.hasVariable(name))) continue;
    const value =
      values[name] || (terminal.interactive ? await terminal.ask(prompt, variable) : variable.default);
    if (value) values[name] = tidyValue(value, name, entry.server);
    else if (required)
      throw invalid(
        'variable_required',
        `${entry.id} needs ${name}: ${prompt}.`,
        `Pass ${variable.secret ? '--token-stdin' : `--set ${name}=VALUE`}, or set that variable.`,
      );
  }
  return values;
}

export async function install(context: InstallContext): Promise<void> {
  const { target, terminal, options } = context;
  const [wanted = ''] = context.operands;
  if (target.install && !MANIFEST_FILE.test(wanted)) return target.install(wanted, options);
  const entry = await chooseVariant(context, await findEntry(context, wanted));
  const name = entry.id;
  show(context, entry);
  await confirmReplacing(context, name);
  if (
    terminal.interactive
      ? !(await terminal.confirm(`Install ${name}?`, !entry.setup))
      : entry.setup && !options.yes
  ) {
    throw invalid(
      'not_confirmed',
      `${name} was not installed.`,
      'Read what it runs, above. Pass --yes to accept that without a question.',
    );
  }
  const variables = await collectVariables(context, entry);
  const folder = entry.setup && (await target.runSetup(name, entry.setup));
  const server = JSON.parse(JSON.stringify(entry.server), (_key, value: unknown) =>
    typeof value === 'string' && folder ? value.replaceAll('${INSTALL_DIR}', () => folder) : value,
  ) as unknown;
  const written: WrittenEntry = { ...readEntry(name, server).entry, enabled: true };
  await target.draft(name, variables).save(written);

  const next = `roost mcp ${written.auth === 'oauth' ? 'login' : 'test'} ${name}${botFlag(options)}`;
  terminal.report(
    { ok: true, name, next },
    [`Installed ${name} in ${target.place}.`, entry.note].filter(Boolean).join('\n'),
  );
  const signsIn = written.auth === 'oauth';
  const question = `${signsIn ? 'Sign in' : 'Connect'} now, and choose its tools?`;
  if (!terminal.interactive || !(await terminal.confirm(question, true)))
    return terminal.say(`Next: run \`${next}\`.`);
  const installed = { ...context, operands: [name] };
  if (signsIn) await login(installed);
  if (!process.exitCode) await configure(installed);
}
