import { dataOf } from '#api-client';
import { type Listing, type MailDetails, type Question, usualSecurity } from '#contracts/catalog';
import { invalid } from '#errors';
import { inWorkspace, type Session } from '../../session.ts';
import { HostedConnection } from '../mcp/hosted/hosted-connection.ts';
import { parsePairs, tokenFromStandardInput } from '../mcp/questions.ts';
import type { Terminal } from '../mcp/terminal.ts';
import { CATALOG, describeListing, findListing } from './listings.ts';

export interface ConnectOptions {
  name?: string;
  set?: string[];
  tokenStdin?: boolean;
  trust?: boolean;
  browser: boolean;
  address?: string;
  provider?: string;
  imap?: string;
  smtp?: string;
}

const PASSWORD = { name: 'password', prompt: 'App password', secret: true, required: true };

/** Shows the entry, installs it for those bots, and follows its first test. */
export async function connectApp(
  session: Session,
  terminal: Terminal,
  typed: string,
  botIds: string[],
  options: ConnectOptions,
): Promise<void> {
  const listing = await findListing(session, typed);
  terminal.say(describeListing(listing));
  if (
    terminal.interactive &&
    !(await terminal.confirm(`Connect ${listing.title}?`, listing.origin !== 'directory'))
  )
    throw invalid(
      'not_confirmed',
      `${listing.title} was not connected.`,
      'Run the command again to connect it.',
    );

  const body = {
    entryId: listing.id,
    digest: listing.digest,
    name: options.name,
    trusted: options.trust,
    botIds,
    ...(await detailsFor(listing, terminal, options)),
  };
  const { id } = await dataOf(session.api.POST(`${CATALOG}/install`, { params: inWorkspace(session), body }));
  const hosted = new HostedConnection(session, id);
  if ((await hosted.tested()).status === 'needs_sign_in' && terminal.interactive)
    await hosted.signIn(terminal, options);

  const connection = await hosted.tested();
  const { name, status, problem, toolCount, auth } = connection;
  const page = `${session.url}/w/${session.workspaceId}/connections/${id}`;
  const awaitsSignIn = status === 'needs_sign_in' && auth !== 'key';
  if (problem && !awaitsSignIn) {
    await hosted.remove();
    throw invalid(problem.code, `${name} was not connected. ${problem.message}`, problem.fix);
  }
  terminal.report(
    { ...connection, ok: true, page },
    awaitsSignIn ? `Added ${name}. Sign in at ${page}` : `Connected ${name}, with ${toolCount} tools.`,
  );
}

async function detailsFor(
  listing: Listing,
  terminal: Terminal,
  options: ConnectOptions,
): Promise<{ values?: Record<string, string>; useKey?: boolean; mail?: MailDetails }> {
  if (listing.type === 'mail') {
    const { address, provider, imap, smtp } = options;
    if (!address) throw invalid('variable_required', 'Mail needs your address.', 'Give it with --address.');
    const { password = '' } = await answers([PASSWORD], terminal, options);
    return {
      mail: { address, password, provider, imap: mailServer(imap, 993), smtp: mailServer(smtp, 465) },
    };
  }
  const { questions, keyQuestions, needs } = listing;
  const hasKey = Boolean(options.tokenStdin ?? options.set) || needs === 'key';
  const useKey = keyQuestions !== null && hasKey && !questions.some(({ secret }) => secret);
  return { useKey, values: await answers(useKey ? keyQuestions : questions, terminal, options) };
}

async function answers(
  questions: Question[],
  terminal: Terminal,
  options: ConnectOptions,
): Promise<Record<string, string>> {
  const values = parsePairs(options.set ?? [], '--set');
  if (options.tokenStdin) {
    const secret = questions.find((question) => question.secret && !values[question.name]);
    if (!secret) throw invalid('unknown_variable', 'This entry takes no token.', 'Leave out --token-stdin.');
    values[secret.name] = await tokenFromStandardInput();
  }
  for (const question of questions.filter(({ name }) => !values[name])) {
    if (terminal.interactive) values[question.name] = await terminal.ask(question.prompt, question);
    else if (question.required && !question.default)
      throw invalid(
        'variable_required',
        `${question.name} is missing: ${question.prompt}.`,
        `Pass ${question.secret ? '--token-stdin' : `--set ${question.name}=VALUE`}.`,
      );
  }
  return values;
}

function mailServer(typed: string | undefined, usualPort: number): MailDetails['imap'] {
  if (!typed) return undefined;
  const [, host, given = usualPort] = /^([^:\s]+)(?::(\d+))?$/.exec(typed) ?? [];
  if (!host)
    throw invalid('invalid_server', `"${typed}" is not a mail server.`, 'Write it as HOST or HOST:PORT.');
  const port = Number(given);
  return { host, port, security: usualSecurity(port) };
}
