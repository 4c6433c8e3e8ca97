import { cleanToken } from '#catalog-data';
import { resolve } from 'node:path';
import { invalid, RoostError } from '#errors';
import {
  checkServerName,
  matchesFilter,
  readEntry,
  withoutPlaceholders,
  type WrittenEntry,
} from '#mcp-client';
import type { Context } from './index.ts';
import { confirmReplacing, parsePairs, tokenFromStandardInput } from './questions.ts';
import type { Draft, SignInChoices, TestReport } from './target.ts';
import { botFlag, shellWord } from './terminal.ts';
import { reportData, showProblems } from './test.ts';
import { chooseTools, type Filter, filterFromFlags, futureTools } from './tool-choice.ts';

interface AddOptions extends Filter, SignInChoices {
  url?: string;
  command?: string;
  args?: string[];
  /** True when the flag is given with nothing after it. */
  env?: string[] | true;
  preset?: 'codex';
  auth?: 'oauth' | 'header';
  tokenStdin?: boolean;
  header?: string[];
  transport?: 'http' | 'sse';
  connectTimeout?: string;
  timeout?: string;
  ca?: string;
  clientCert?: string;
  clientKey?: string;
  clientId?: string;
  clientSecret?: string;
  scope?: string;
  keepDisabled?: boolean;
}

const PRESETS = { codex: { command: 'codex', args: ['mcp-server'] } };
const URL_ONLY = [
  'auth',
  'tokenStdin',
  'header',
  'ca',
  'clientCert',
  'clientKey',
  'clientId',
  'clientSecret',
  'scope',
  'flow',
] as const;

function entryFromFlags(name: string, options: AddOptions): WrittenEntry {
  const preset = options.preset && !options.url && !options.command ? PRESETS[options.preset] : undefined;
  const { url, command = preset?.command, args = preset?.args } = options;
  const env = Array.isArray(options.env) ? parsePairs(options.env, '--env') : undefined;
  const refuse = (message: string): never => {
    throw invalid('invalid_flags', message, 'See `roost mcp add --help`.');
  };
  if (!url && !command) refuse('Give --url for an HTTP server, or --command for a stdio server.');
  if (!command && (env || args?.length)) refuse('--env and --args are only for a stdio server (--command).');
  const misplaced = url ? undefined : URL_ONLY.find((flag) => options[flag]);
  if (misplaced)
    refuse(`--${misplaced.replace(/[A-Z]/g, '-$&').toLowerCase()} is only for an HTTP server (--url).`);

  const oauth = {
    client_id: options.clientId,
    client_secret: options.clientSecret,
    scope: options.scope,
    flow: options.flow,
  };
  const hasSettings = Object.values(oauth).some(Boolean);
  if (options.tokenStdin && (hasSettings || options.auth === 'oauth'))
    refuse('--token-stdin sends a fixed token, so it does not go with OAuth.');
  // The entry will be used from other working folders.
  const absolute = (path?: string): string | undefined =>
    !path || /^[~$]/.test(path) ? path : resolve(path);
  return readEntry(name, {
    url,
    transport: options.transport,
    headers: options.header,
    command: /^\.\.?\//.test(command ?? '') ? absolute(command) : command,
    args: args?.length ? args : undefined,
    env,
    auth: options.auth === 'oauth' ? 'oauth' : undefined,
    oauth: hasSettings ? oauth : undefined,
    timeout: options.timeout,
    connect_timeout: options.connectTimeout,
    ssl_verify: absolute(options.ca),
    client_cert: absolute(options.clientCert),
    client_key: absolute(options.clientKey),
    tools: filterFromFlags(options),
  }).entry;
}

/** A secret that was typed into a flag goes to a variable too, so that the entry can be shared. */
function moveLiteralSecret({ oauth, headers }: WrittenEntry, variable: string): Record<string, string> {
  const [, scheme, token] = /^(\w+ +)?(.+)$/.exec(headers?.Authorization ?? '') ?? [];
  const secret = oauth?.client_secret ?? token;
  if (!secret || withoutPlaceholders(secret) !== secret) return {};
  if (oauth?.client_secret) oauth.client_secret = `\${${variable}}`;
  else if (headers) headers.Authorization = `${scheme ?? ''}\${${variable}}`;
  return { [variable]: secret };
}

/** Settles how the entry proves itself, and returns the variables to save with it. */
async function addCredential(
  { target, terminal, options }: Context<AddOptions>,
  name: string,
  entry: WrittenEntry,
): Promise<Record<string, string>> {
  let kind: string | undefined = options.tokenStdin ? 'header' : (options.auth ?? entry.auth);
  if (!kind && entry.url && !entry.headers && terminal.interactive) {
    kind = await terminal.choose('How does this server know who you are?', [
      { value: 'none', label: 'It needs no credential' },
      { value: 'header', label: 'A token or API key' },
      { value: 'oauth', label: 'I sign in (OAuth)' },
    ]);
  }
  if (kind === 'oauth') entry.auth = 'oauth';
  const variable = await target.tokenVariable(name);
  if (kind !== 'header') return moveLiteralSecret(entry, variable);

  entry.headers = { ...entry.headers, Authorization: `Bearer \${${variable}}` };
  if (options.tokenStdin) return { [variable]: await tokenFromStandardInput() };
  const known = await target.hasVariable(variable);
  if (!terminal.interactive) {
    if (known) return {};
    throw invalid(
      'token_required',
      `${name} needs a token, and there is no terminal to ask on.`,
      `Pass --token-stdin, or set ${variable}.`,
    );
  }
  const token = await terminal.ask(known ? `Token (leave empty to keep ${variable})` : 'Token', {
    secret: true,
    required: !known,
  });
  return token ? { [variable]: cleanToken(token) } : {};
}

async function tryOut(
  { terminal, options }: Context<AddOptions>,
  draft: Draft,
  entry: WrittenEntry,
): Promise<TestReport> {
  try {
    if (entry.auth === 'oauth') await draft.signIn(entry, options);
  } catch (error) {
    if (!(error instanceof RoostError)) throw error;
    const { code, message, fix } = error;
    return {
      ok: false,
      allTools: [],
      steps: [{ name: 'sign-in', status: 'failed', summary: message, details: [], code, fix }],
    };
  }
  terminal.say('Connecting...', 'dim');
  const report = await draft.test(entry);
  if (report.worksWith !== 'sse' || options.transport) return report;
  terminal.say('The server speaks the older SSE transport, so the entry gets transport: sse.');
  entry.transport = 'sse';
  return draft.test(entry);
}

export async function add(context: Context<AddOptions>): Promise<void> {
  const { target, terminal, options } = context;
  const name = checkServerName(context.operands[0] ?? '');
  const entry = entryFromFlags(name, options);
  await confirmReplacing(context, name);
  const draft = target.draft(name, await addCredential(context, name, entry));
  const report = await tryOut(context, draft, entry);
  showProblems(terminal, report);

  if (!report.ok) {
    process.exitCode = 1;
    const saved =
      options.keepDisabled ??
      (terminal.interactive && (await terminal.confirm('Keep it anyway, switched off?', false)));
    if (saved) await draft.save({ ...entry, enabled: false });
    const words = saved
      ? `Saved ${name} switched off. When \`roost mcp test ${shellWord(name)}${botFlag(options)}\` passes, run \`roost mcp configure ${shellWord(name)} --enable${botFlag(options)}\`.`
      : `${name} did not connect, so nothing was saved.${terminal.interactive ? '' : ' Pass --keep-disabled to keep it switched off.'}`;
    return terminal.report({ name, saved, ...reportData(report) }, words);
  }

  const filter =
    filterFromFlags(options) ?? (terminal.interactive ? await chooseTools(terminal, report, {}) : {});
  if (filter.include?.length === 0)
    throw invalid('no_tools_selected', 'No tool was selected, so nothing was saved.', 'Select at least one.');
  await draft.save({ ...entry, ...(filter.include && { tools: filter }), enabled: true });
  const own = report.allTools.filter((tool) => !tool.wrapper);
  const count = `${own.filter((tool) => matchesFilter(filter, tool.name)).length} of ${own.length} tools`;
  terminal.report(
    { name, saved: true, ...reportData(report) },
    `Saved ${name} in ${target.place}, with ${count}. ${futureTools(filter)}\nNext: ${options.bot ? 'send the bot a message' : 'send /reload-mcp in a chat, or start a new one'}.`,
  );
}
